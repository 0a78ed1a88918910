// How the executor should use a device.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string>

namespace reprise::driver {

struct ExecutionTraits {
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
  std::uint32_t printfCalls = 0;  // If not 0, the most that one launch should make.

  bool canReside = false;        // Device-scope acquire and release are known to work.
  bool prefersResident = false;  // Not where waiting groups would spin on the host's own cores.

  float nanosecondsPerTick = 0;  // 0 if kernels cannot read a clock.
  // A guess at one group's time for each work-item: the first, plus the second for each operation.
  float itemNanoseconds = 0;
  float operationNanoseconds = 0;
  // Work that takes one group less than this is not worth sharing out: as a step, and as a link of a chain.
  float aloneNanoseconds = 0;
  float chainNanoseconds = 0;

  // OpenCL C that defines __rp_ticks; with `canReside`, __rp_load_acquire, __rp_store_release and
  // __rp_increment_release; with `teams`, __rp_team_barrier and __rp_team_signal; __RP_KEEP_ORDER, across which
  // the compiler moves no access; and the hint __RP_INDEPENDENT_ITERATIONS.
  std::string primitives;
};

// The fastest that is known to work on this driver.
ExecutionTraits executionTraits(cl_device_id device);

// Plain OpenCL C 1.2 with 64-bit atomics, for a driver that does not build the fastest form.
ExecutionTraits portableTraits(cl_device_id device);

}  // namespace reprise::driver
