#include "driver/behaviour.hpp"

#include <fmt/format.h>

#include <map>
#include <memory>
#include <mutex>
#include <sstream>

#include "driver/calls.hpp"
#include "driver/capabilities.hpp"
#include "support/disk_cache.hpp"
#include "support/immortal.hpp"

namespace reprise::driver {
namespace {

constexpr const char* kProbeSource =
#include "embedded/behaviour.cl.inc"
    ;

constexpr cl_uint kProbeIterations = 70000;

// As in behaviour.cl. A driver uses host memory in place only if it is well aligned.
struct alignas(4096) Findings {
  cl_ulong hostAddress = 0;
  cl_ulong otherAddress = 0;
  cl_uint iterations = kProbeIterations;
  cl_uint checksum = 0;
  cl_uint flat = 0;
  cl_uint stable = 0;
};

Behaviour runProbe(cl_device_id device) {
  const auto findings = std::make_unique<Findings>();
  findings->hostAddress = reinterpret_cast<std::uintptr_t>(findings.get());
  cl_int status = CL_SUCCESS;
  const auto context = Context::adopt(api().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
  check(status, "clCreateContext");
  const char* source = kProbeSource;
  const auto program = Program::adopt(api().clCreateProgramWithSource(context.get(), 1, &source, nullptr, &status));
  check(status, "clCreateProgramWithSource");
  check(api().clBuildProgram(program.get(), 1, &device, "-w", nullptr, nullptr), "clBuildProgram");
  const auto bufferOf = [&](cl_mem_flags flags, auto& value) {
    auto buffer = Memory::adopt(api().clCreateBuffer(context.get(), flags, sizeof(value), &value, &status));
    check(status, "clCreateBuffer");
    return buffer;
  };
  cl_uint word = 0x5eed;
  const auto shared = bufferOf(CL_MEM_USE_HOST_PTR, *findings);
  const auto other = bufferOf(CL_MEM_COPY_HOST_PTR, word);

  const auto queue = createQueue(context.get(), device);
  Findings found;
  const auto run = [&](const char* name, cl_mem first, cl_mem second) {
    const auto kernel = createKernel(program.get(), name);
    setArgument(kernel.get(), 0, first);
    setArgument(kernel.get(), 1, second);
    enqueueOneGroup(queue.get(), kernel.get(), 1);
    download(queue.get(), shared.get(), 0, std::as_writable_bytes(std::span(&found, 1)));
  };
  run("first", shared.get(), other.get());
  run("second", other.get(), shared.get());
  return {found.flat != 0, found.stable != 0, found.iterations == kProbeIterations ? 0 : found.iterations, ""};
}

Behaviour probeThroughCache(const Capabilities& device) {
  const auto key = digest({"behaviour", device.identity, kProbeSource});
  Behaviour result;
  std::istringstream cached(diskCache().find(key).value_or(""));
  if (cached >> result.flatAddresses >> result.stableAddresses >> result.loopLimit) return result;
  try {
    result = runProbe(device.root);
  } catch (const Error& error) {
    return {.probeFailure = error.what()};
  }
  diskCache().store(key, fmt::format("{:d} {:d} {}", result.flatAddresses, result.stableAddresses, result.loopLimit));
  return result;
}

struct ProbedDevices {
  std::mutex mutex;  // Guards `devices`, and is held during a probe.
  std::map<cl_device_id, Behaviour> devices;
};

}  // namespace

const Behaviour& behaviour(const Capabilities& device) {
  if (device.knownBehaviour) return *device.knownBehaviour;
  auto& probed = immortal<ProbedDevices>();
  const std::lock_guard lock(probed.mutex);
  if (!probed.devices.contains(device.root)) probed.devices.emplace(device.root, probeThroughCache(device));
  return probed.devices.at(device.root);
}

}  // namespace reprise::driver
