// What a device's driver can do without the layer, and what it gets wrong.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "driver/behaviour.hpp"
#include "module/compile_request.hpp"

namespace reprise::driver {

// For use in src/driver alone. Elsewhere, ask for a capability or a quirk.
enum class Family : std::uint8_t { Other, OldPocl, Pocl, IntelCpu, Nvidia, Amd };

// The parts of OpenCL C 2.0 that 3.0 made optional.
struct Features {
  bool deviceEnqueue = false;
  bool genericPointers = false;
  bool programScopeVariables = false;
  bool nonUniformGroups = false;
  bool workGroupFunctions = false;
  bool deviceAtomics = false;  // C11 atomics with every order, at device scope.
  bool pipes = false;
};

// What no query tells.
struct Quirks {
  const char* triple = "";                // See CompileTarget.
  unsigned bestLanguageVersion = 0;       // If not 0, the -cl-std for every 2.0 and 3.0 program, such as 200.
  Features unadvertised{};                // These work too, with that -cl-std.
  bool enqueueCanBlock = false;           // Non-blocking transfers wait, on pageable memory or a deep queue.
  bool awaitsUserEvents = false;          // Releasing a context hangs while a user event of it is unset.
  bool skipsErrorCallbacks = false;       // Event callbacks never fire for a negative status.
  bool compilesAtLaunch = false;          // The first launch of each group size compiles.
  bool cachesBuilds = false;              // Building source again is as fast as loading its binary.
  bool singleThreaded = false;            // Two threads that wait in one context end the process.
  bool groupsFollowRange = false;         // All kernels with one CL_KERNEL_WORK_GROUP_SIZE get the same local size.
  const char* optionsWithoutEffect = "";  // Its binary is the same with and without these.
  unsigned printfCallsPerUnit = 0;        // If not 0, a launch with more calls for each compute unit may lose output.
  // An environment variable and its value, with which a process that needs no concurrency opens a context sooner.
  std::pair<const char*, const char*> quickContext{};
};

struct Capabilities {
  cl_device_id root = nullptr;  // The device, or the one that it is a part of.
  Family family = Family::Other;
  std::string name;
  std::string identity;         // Differs between devices and driver releases that may compile differently.
  bool isCpu = false;           // For tuning. What works is a matter of features, quirks and behaviour().
  std::uint32_t megahertz = 0;  // Read once, since a driver may ask the hardware each time.
  cl_version version = 0;
  std::vector<cl_version> languageVersions;       // Ascending.
  std::vector<cl_name_version> languageFeatures;  // Such as __opencl_c_fp64.
  std::vector<cl_name_version> extensions;
  Features features;  // As the driver advertises them.
  Quirks quirks;
  std::optional<Behaviour> knownBehaviour;  // Of a driver that needs no probe.

  [[nodiscard]] bool hasExtension(std::string_view extension) const;
  [[nodiscard]] bool hasLanguageFeature(std::string_view feature) const;
  [[nodiscard]] bool hasLanguageVersion(cl_version language) const;
};

// Throws Error(CL_INVALID_DEVICE) for what is not a device. The result lives as long as the process.
const Capabilities& capabilities(cl_device_id device);

cl_name_version nameVersion(std::string_view name, cl_version version);

}  // namespace reprise::driver
