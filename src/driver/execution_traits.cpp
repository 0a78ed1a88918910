#include "driver/execution_traits.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <string_view>

#include "driver/capabilities.hpp"
#include "driver/info.hpp"
#include "support/settings.hpp"

namespace reprise::driver {
namespace {

constexpr std::string_view kPortable =
#include "embedded/portable.cl.inc"
    ;
constexpr std::string_view kCpu =
#include "embedded/cpu.cl.inc"
    ;
constexpr std::string_view kPtx =
#include "embedded/ptx.cl.inc"
    ;

// Elsewhere, the cycle counter may be closed to user code.
#ifdef __x86_64__
constexpr bool kHostHasCycleCounter = true;
#else
constexpr bool kHostHasCycleCounter = false;
#endif

void tuneForNvidia(ExecutionTraits& traits, cl_device_id device) {
  traits.lanes = 1024;
  traits.teams = 15;
  traits.canReside = traits.prefersResident = true;
  traits.nanosecondsPerTick = 1000.0F / static_cast<float>(deviceInfo<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY));
  traits.aloneNanoseconds = 2500;
  traits.chainNanoseconds = 1200;
  traits.primitives.insert(0, kPtx);
}

void tuneForCpu(ExecutionTraits& traits) {
  traits.canReside = true;
  // A typical rate: the reported frequency changes between runs, and would defeat the caches.
  traits.nanosecondsPerTick = 0.4F;
  traits.primitives.insert(0, kCpu);
}

}  // namespace

ExecutionTraits portableTraits(cl_device_id device) {
  const auto& known = capabilities(device);
  ExecutionTraits traits;
  traits.computeUnits = deviceInfo<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  traits.largestGroup = std::min<std::size_t>(deviceInfo<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), 1U << 13);
  traits.localBytes = std::min<cl_ulong>(deviceInfo<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE), 1U << 22);
  traits.parameterBytes = deviceInfo<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE);
  traits.largestBuffer = deviceInfo<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  traits.nonUniformGroups = known.features.nonUniformGroups;
  // Half, since a call with long strings takes more room, and other queues print too.
  traits.printfCalls = known.quirks.printfCallsPerUnit * traits.computeUnits / 2;
  if (settings().printfCalls != 0) traits.printfCalls = settings().printfCalls;
  traits.primitives = kPortable;
  if (known.isCpu) {
    traits.itemNanoseconds = 0.1F;
    traits.operationNanoseconds = 0.05F;
    traits.aloneNanoseconds = traits.chainNanoseconds = 60000;
  } else {
    traits.lanes = std::min(traits.largestGroup, 256U);
    traits.warp = std::min(traits.lanes, 32U);
    traits.itemNanoseconds = 0.25F;
    traits.operationNanoseconds = 0.005F;
    traits.aloneNanoseconds = traits.chainNanoseconds = 15000;
  }
  return traits;
}

ExecutionTraits executionTraits(cl_device_id device) {
  auto traits = portableTraits(device);
  const auto& known = capabilities(device);
  const bool builtOnClang = known.family == Family::OldPocl || known.family == Family::Pocl;
  if (known.family == Family::Nvidia && deviceInfo<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 7) {
    tuneForNvidia(traits, device);
  } else if (known.isCpu && kHostHasCycleCounter && (builtOnClang || known.family == Family::IntelCpu)) {
    tuneForCpu(traits);
  }
  return traits;
}

}  // namespace reprise::driver
