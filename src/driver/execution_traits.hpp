// How the executor should use a device.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string>

namespace reprise::driver {

struct ExecutionTraits {
  // Why the executor cannot run on the device; empty if it can.
  std::string obstacle;

  // Work-items in the executor's work-group. With 1, launches run as plain loops.
  std::uint32_t lanes = 1;
  std::uint32_t warp = 1;   // Lanes that gain nothing from being spread over several groups.
  std::uint32_t teams = 0;  // How many parts of a group can have a barrier of their own.
  std::uint32_t computeUnits = 1;
  std::uint32_t largestGroup = 1;
  std::uint32_t localBytes = 0;
  std::uint32_t parameterBytes = 0;
  std::uint64_t largestBuffer = 0;
  bool nonUniformGroups = false;
  bool wideAtomics = false;       // Has 64-bit atomics.
  bool wantsStarter = false;      // Compiling the full executor takes several times as long as a starter does.
  std::uint32_t printfCalls = 0;  // If not 0, the most that one launch should make.

  bool canReside = false;        // Device-scope acquire and release are known to work.
  bool prefersResident = false;  // Not where waiting groups would spin on the host's own cores.
  bool compilesEachGroupSize = false;
  // The driver vectorises a kernel across work-items even if it has loops, which it does not do for a plain loop.
  bool vectorisesKernels = false;
  // While it is behind the host, the device loses only about a microsecond between two launches.
  bool hidesLaunches = false;

  float nanosecondsPerTick = 0;  // 0 if kernels cannot read a clock.
  // A guess at one group's time for each work-item: the first, plus the second for each operation.
  float itemNanoseconds = 0;
  float operationNanoseconds = 0;
  // Work that takes one group less than this is not worth sharing out: as a step, and as a launch in a chain.
  float aloneNanoseconds = 0;
  float chainNanoseconds = 0;
  // What a process's commands lose while another opens a context on the device.
  std::uint32_t contextStallMilliseconds = 0;

  // OpenCL C that defines __rp_ticks; with `canReside`, __rp_load_acquire, __rp_store_release and
  // __rp_increment_release; with `teams`, __rp_team_barrier and __rp_team_signal; and the macros of cl/portable.cl.
  std::string primitives;
};

// The fastest that is known to work on this driver. If the variable _REPRISE_TEST_TRAITS names a file, that file
// overrides them, as withOverrides describes.
ExecutionTraits executionTraits(cl_device_id device);

// Plain OpenCL C 1.2, for a driver that does not build the fastest form.
ExecutionTraits portableTraits(cl_device_id device);

// Empty if the executor can run on the device. Otherwise there is no device enqueue and no fusion.
std::string whyNoExecutor(cl_device_id device);

// The steps that lead to those, as functions of values, so that a test can ask for a device that it does not have.
// `limits` has what a device reports, from `computeUnits` to `printfCalls`.
ExecutionTraits tunedForAnyGpu(ExecutionTraits limits);
ExecutionTraits tunedForNvidia(ExecutionTraits limits, std::uint32_t megahertz);
// `text` is OpenCL C that goes before the primitives. Its lines such as "// lanes = 16" set the fields of that name.
// There is no starter unless one of them asks for it.
ExecutionTraits withOverrides(ExecutionTraits traits, const std::string& text);

}  // namespace reprise::driver
