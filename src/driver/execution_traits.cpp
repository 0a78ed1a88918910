#include "driver/execution_traits.hpp"

#include <CL/cl_ext.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <string_view>

#include "driver/capabilities.hpp"
#include "driver/info.hpp"
#include "support/os/environment.hpp"
#include "support/os/files.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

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

// The least that OpenCL 1.2 asks of a full-profile device, which is what the executor is written for.
constexpr std::uint32_t kLeastParameterBytes = 1024;
constexpr std::uint32_t kLeastLocalBytes = 16 << 10;

ExecutionTraits limitsOf(cl_device_id device) {
  const auto& known = capabilities(device);
  ExecutionTraits traits;
  traits.obstacle = whyNoExecutor(device);
  traits.computeUnits = deviceInfo<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  // The executor's work-groups have one dimension.
  traits.largestGroup =
      std::min({deviceInfo<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                deviceInfo<std::vector<std::size_t>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES).at(0), std::size_t{8192}});
  traits.localBytes = std::min<cl_ulong>(deviceInfo<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE), 1U << 22);
  traits.parameterBytes = deviceInfo<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE);
  traits.largestBuffer = deviceInfo<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  traits.nonUniformGroups = known.features.nonUniformGroups;
  traits.wideAtomics = known.hasExtension("cl_khr_int64_base_atomics");
  // Half, since a call with long strings takes more room, and other queues print too.
  traits.printfCalls = known.quirks.printfCallsPerUnit * traits.computeUnits / 2;
  if (settings().printfCalls != 0) traits.printfCalls = settings().printfCalls;
  traits.compilesEachGroupSize = known.quirks.compilesAtLaunch;
  return traits;
}

ExecutionTraits tunedForAnyCpu(ExecutionTraits traits) {
  traits.itemNanoseconds = 0.1F;
  traits.operationNanoseconds = 0.05F;
  traits.aloneNanoseconds = traits.chainNanoseconds = 60000;
  traits.primitives = kPortable;
  return traits;
}

ExecutionTraits tunedForClangOnCpu(const ExecutionTraits& limits) {
  auto traits = tunedForAnyCpu(limits);
  traits.canReside = true;
  // A typical rate: the reported frequency changes between runs, and would defeat the caches.
  traits.nanosecondsPerTick = 0.4F;
  traits.primitives.insert(0, kCpu);
  return traits;
}

ExecutionTraits plainTraits(cl_device_id device) {
  return capabilities(device).isCpu ? tunedForAnyCpu(limitsOf(device)) : tunedForAnyGpu(limitsOf(device));
}

std::string overridesPath() { return os::variable("_REPRISE_TEST_TRAITS"); }

ExecutionTraits fastestTraits(cl_device_id device) {
  const auto& known = capabilities(device);
  if (known.family == Family::Nvidia && deviceInfo<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 7) {
    return tunedForNvidia(limitsOf(device), known.megahertz);
  }
  const bool builtOnClang =
      known.family == Family::OldPocl || known.family == Family::Pocl || known.family == Family::IntelCpu;
  if (!known.isCpu || !kHostHasCycleCounter || !builtOnClang) return plainTraits(device);
  auto traits = tunedForClangOnCpu(limitsOf(device));
  traits.vectorisesKernels = known.family == Family::IntelCpu;
  return traits;
}

}  // namespace

std::string whyNoExecutor(cl_device_id device) {
  const auto& known = capabilities(device);
  if (known.quirks.singleThreaded) return "the driver cannot take calls from the layer's threads beside the program's";
  const auto& found = behaviour(known);
  if (!found.probeFailure.empty()) return "the test of how the device treats addresses failed: " + found.probeFailure;
  if (!found.stableAddresses) return "a buffer's address on the device does not hold from one launch to the next";
  if (found.loopLimit != 0) {
    return fmt::format(
        "the driver ends a work-item's loops after {} iterations in all, so launches cannot share a kernel",
        found.loopLimit);
  }
  if (deviceInfo<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE) < kLeastParameterBytes ||
      deviceInfo<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE) < kLeastLocalBytes) {
    return fmt::format("the device has less than {} bytes for a kernel's arguments, or {} of local memory",
                       kLeastParameterBytes, formatBytes(kLeastLocalBytes));
  }
  return "";
}

ExecutionTraits tunedForAnyGpu(ExecutionTraits limits) {
  auto traits = std::move(limits);
  traits.lanes = std::min(traits.largestGroup, 256U);
  traits.warp = std::min(traits.lanes, 32U);
  traits.itemNanoseconds = 0.25F;
  traits.operationNanoseconds = 0.005F;
  traits.aloneNanoseconds = traits.chainNanoseconds = 15000;
  traits.primitives = kPortable;
  return traits;
}

ExecutionTraits tunedForNvidia(ExecutionTraits limits, std::uint32_t megahertz) {
  auto traits = tunedForAnyGpu(std::move(limits));
  traits.lanes = 1024;
  traits.teams = 15;
  traits.canReside = traits.prefersResident = traits.wantsStarter = traits.hidesLaunches = true;
  traits.nanosecondsPerTick = 1000.0F / static_cast<float>(megahertz);
  traits.aloneNanoseconds = 2500;
  traits.chainNanoseconds = 1200;
  traits.contextStallMilliseconds = 20;
  traits.primitives.insert(0, kPtx);
  return traits;
}

ExecutionTraits withOverrides(ExecutionTraits traits, const std::string& text) {
  traits.wantsStarter = false;
  for (const auto& line : split(text, "\n")) {
    const auto words = split(line, " ");
    if (words.size() != 4 || words[0] != "//" || words[2] != "=") continue;
    std::istringstream value(words[3]);
    const auto sets = [&](std::string_view name, auto& field) { return words[1] == name && value >> field; };
    const bool understood =
        sets("lanes", traits.lanes) || sets("warp", traits.warp) || sets("teams", traits.teams) ||
        sets("computeUnits", traits.computeUnits) || sets("wideAtomics", traits.wideAtomics) ||
        sets("canReside", traits.canReside) || sets("prefersResident", traits.prefersResident) ||
        sets("vectorisesKernels", traits.vectorisesKernels) || sets("wantsStarter", traits.wantsStarter) ||
        sets("aloneNanoseconds", traits.aloneNanoseconds) || sets("chainNanoseconds", traits.chainNanoseconds) ||
        sets("contextStallMilliseconds", traits.contextStallMilliseconds) ||
        sets("hidesLaunches", traits.hidesLaunches);
    if (!understood) throw Error(CL_INVALID_VALUE, "this line sets no trait: " + line);
  }
  traits.primitives.insert(0, text);
  return traits;
}

ExecutionTraits portableTraits(cl_device_id device) {
  // A test of a form that does not build must fail, and not fall back.
  return overridesPath().empty() ? plainTraits(device) : executionTraits(device);
}

ExecutionTraits executionTraits(cl_device_id device) {
  const auto path = overridesPath();
  if (path.empty()) return fastestTraits(device);
  const auto text = os::readFile(path);
  if (!text) throw Error(CL_INVALID_VALUE, "_REPRISE_TEST_TRAITS names a file that cannot be read: " + path);
  return withOverrides(fastestTraits(device), *text);
}

}  // namespace reprise::driver
