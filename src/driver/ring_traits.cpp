#include "driver/ring_traits.hpp"

#include <thread>

#include "driver/capabilities.hpp"
#include "driver/execution_traits.hpp"
#include "support/clock.hpp"

namespace reprise::driver {
namespace {

constexpr std::string_view kRingOnCpu =
#include "embedded/ring_cpu.cl.inc"
    ;
constexpr std::string_view kRingOnPtx =
#include "embedded/ring_ptx.cl.inc"
    ;

// Kernels on the host's own processor read the same counter as this does.
double measureCycleCounter() {
#ifdef __x86_64__
  const auto timeBefore = hostNanoseconds();
  const auto ticksBefore = __builtin_ia32_rdtsc();
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return static_cast<double>(hostNanoseconds() - timeBefore) /
         static_cast<double>(__builtin_ia32_rdtsc() - ticksBefore);
#else
  return 1;
#endif
}

}  // namespace

std::string_view ringPrimitives(cl_device_id device) {
  if (!executionTraits(device).canReside) return "";
  return capabilities(device).family == Family::Nvidia ? kRingOnPtx : kRingOnCpu;
}

// PoCL 7.1 runs the code in which a group takes its rank twice, so the groups would wait for each other for ever.
bool ringMayUseGrid(cl_device_id device) {
  return executionTraits(device).canReside && capabilities(device).family != Family::Pocl;
}

std::uint32_t ringLongestPollDelay(cl_device_id device) {
  return capabilities(device).family == Family::Nvidia ? 4000 : 0;
}

double ringNanosecondsPerTick(cl_device_id device) {
  if (capabilities(device).family == Family::Nvidia) return 1;
  static const double kMeasured = measureCycleCounter();
  return kMeasured;
}

}  // namespace reprise::driver
