// What the compiler is asked, and what it answers. Both cross a process boundary; see serialization.hpp.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "module/module.hpp"

namespace reprise {

struct SourceFile {
  std::string name;
  std::string text;  // Bytes, in any encoding.
};

// One translation unit: what clBuildProgram or clCompileProgram was given.
struct SourceUnit {
  SourceFile source{"<source>", ""};  // The name appears in diagnostics, sites and #line.
  // The user's options, already split. The compiler reads -D, -U, -I, -w, -Werror and the -cl-* options that change
  // the language or its macros, and ignores the rest.
  std::vector<std::string> options;
  std::vector<SourceFile> headers;  // clCompileProgram's embedded headers.
};

// Where #include looks. A quoted name is first looked for beside the including file, which for the program's own text
// is the working folder.
enum class IncludeOrder : std::uint8_t { Unknown, OptionsFirst, WorkingFolderFirst };

// The parts of OpenCL C 2.0 that the driver's own compiler gets right; the compiler supplies the others.
struct NativeFeatures {
  bool genericPointers = false;
  bool programScopeVariables = false;
  bool atomics = false;  // The C11 forms.
  bool workGroupFunctions = false;
  bool pipes = false;
  bool flatAddresses = false;    // A global pointer can hold a local or private address, as on a CPU.
  bool allDevicesScope = false;  // memory_scope_all_devices.
};

// The device as the user's program sees it, with all that the layer adds.
struct CompileTarget {
  std::uint32_t addressBits = 64;
  // Clang's name of the target, which decides what inline assembly and built-ins parse. Empty for SPIR.
  std::string triple;
  std::vector<std::string> macros;      // NAME or NAME=VALUE, such as __OPENCL_VERSION__=300 and __IMAGE_SUPPORT__=1.
  std::vector<std::string> extensions;  // CL_DEVICE_EXTENSIONS.
  std::vector<std::string> features;    // CL_DEVICE_OPENCL_C_FEATURES.
  NativeFeatures native;
  std::uint32_t outputVersion = 120;   // The -cl-std that the driver will build the module with: 120, 200 or 300.
  std::uint32_t maxGroupItems = 1024;  // CL_DEVICE_MAX_WORK_GROUP_SIZE.
  IncludeOrder includeOrder = IncludeOrder::Unknown;

  [[nodiscard]] bool isPtx() const { return triple.find("ptx") != std::string::npos; }
};

enum class CompileGoal : std::uint8_t {
  LowerIfNeeded,  // No module for a program that the driver can build as it is.
  Lower,          // A module in any case, as fusion needs.
  Check,          // clCompileProgram: diagnostics and `needsLowering` only. Functions may be left undefined.
};

struct CompileRequest {
  std::vector<SourceUnit> units;  // Several are linked into one module.
  // An earlier result's `includedFiles`. The disk is read only if the program needs more than these.
  std::vector<SourceFile> savedFiles;
  std::string prefix = "__rp0_";
  CompileTarget target;
  CompileGoal goal = CompileGoal::LowerIfNeeded;
};

struct CompileResult {
  bool success = false;
  // The program uses something that the driver lacks. It is meaningful after a failure too: if it is false, the
  // driver's own compiler should be given the untouched text, and has the last word.
  bool needsLowering = false;
  std::string log;
  Module module;  // Set after a success, if the goal was Lower, or LowerIfNeeded with `needsLowering`.
  // The files that #include read from disk. A cached result holds only while they are unchanged.
  std::vector<SourceFile> includedFiles;
  std::vector<std::string> absentFiles;  // Where #include looked in vain. It also holds only while these do not exist.
  // Why the driver's preprocessor may have made other text of the same source, such as a use of __DATE__; or empty.
  std::string unlikeDriver;
};

}  // namespace reprise
