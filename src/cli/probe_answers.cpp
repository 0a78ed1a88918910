// `reprise probe`: the other end of probe.hpp.
#include <reprise/cl_reprise_capacity.h>

#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/probe.hpp"
#include "cli/workloads.hpp"
#include "driver/capabilities.hpp"
#include "driver/execution_traits.hpp"
#include "driver/info.hpp"
#include "executor/capacity.hpp"
#include "runtime/features.hpp"
#include "support/os/process.hpp"

namespace reprise::cli {
namespace {

using driver::api;
using driver::deviceInfo;

Json featureNames(const driver::Features& features) {
  Json names = Json::array();
  const auto add = [&](bool present, const char* name) {
    if (present) names.push_back(name);
  };
  add(features.deviceEnqueue, "device enqueue");
  add(features.genericPointers, "generic pointers");
  add(features.programScopeVariables, "program-scope variables");
  add(features.nonUniformGroups, "non-uniform work-groups");
  add(features.workGroupFunctions, "work-group functions");
  add(features.deviceAtomics, "C11 atomics");
  add(features.pipes, "pipes");
  return names;
}

// Why the layer adds no more.
Json withheldFeatures(const driver::Capabilities& device) {
  Json reasons = Json::object();
  const auto add = [&](const char* name, bool present, const std::string& obstacle) {
    if (!present && !obstacle.empty()) reasons[name] = obstacle;
  };
  const auto obstacles = runtime::obstacles(device);
  add("device enqueue", device.features.deviceEnqueue, obstacles.deviceEnqueue);
  add("generic pointers", device.features.genericPointers, obstacles.genericPointers);
  add("non-uniform work-groups", device.features.nonUniformGroups, obstacles.nonUniformGroups);
  add("pipes", device.features.pipes, obstacles.pipes);
  add("fused launches", false, driver::whyNoExecutor(device.root));
  return reasons;
}

Json describeDevice(cl_device_id device) {
  const auto& capabilities = driver::capabilities(device);
  Json extensions = Json::array();
  for (const auto& [version, name] : capabilities.extensions) {
    extensions.push_back(std::string(name) + " " + std::to_string(CL_VERSION_MAJOR(version)) + "." +
                         std::to_string(CL_VERSION_MINOR(version)) + "." + std::to_string(CL_VERSION_PATCH(version)));
  }
  Json unavailable = Json::object();
  for (const Mode mode : kAllModes) {
    const auto reason = executor::whyModeIsUnavailable(device, mode);
    if (!reason.empty()) unavailable[std::string(modeName(mode))] = reason;
  }
  const bool isGpu = (deviceInfo<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
  auto* const platform = deviceInfo<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  return {{"name", capabilities.name},
          {"type", isGpu                ? "GPU"
                   : capabilities.isCpu ? "CPU"
                                        : "other"},
          {"platform", driver::info<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME)},
          {"version", deviceInfo<std::string>(device, CL_DEVICE_VERSION)},
          {"driverVersion", deviceInfo<std::string>(device, CL_DRIVER_VERSION)},
          {"features", featureNames(capabilities.features)},
          {"extensions", extensions},
          {"withheldFeatures", withheldFeatures(capabilities)},
          {"unavailableModes", unavailable}};
}

Json capacityOf(cl_program program, cl_device_id device) {
  const auto query = reinterpret_cast<clGetLaunchCapacityREPRISE_fn>(api().clGetExtensionFunctionAddressForPlatform(
      deviceInfo<cl_platform_id>(device, CL_DEVICE_PLATFORM), "clGetLaunchCapacityREPRISE"));
  cl_launch_capacity_reprise capacity{};
  driver::check(query != nullptr ? query(program, device, &capacity) : CL_INVALID_OPERATION,
                "clGetLaunchCapacityREPRISE");
  return {{"budgetBytes", capacity.budget_bytes},
          {"bytesPerLaunch", capacity.bytes_per_launch},
          {"pendingLaunches", capacity.pending_launches}};
}

// The workloads take turns. Only the last third of their runs count, since loops are fused in the background.
Json medianTimes(const std::vector<Workload>& workloads, double seconds) {
  std::vector<std::vector<double>> times(workloads.size());
  const auto runEach = [&] {
    for (std::size_t i = 0; i < workloads.size(); ++i) times[i].push_back(workloads[i].run());
  };
  runEach();
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (std::chrono::steady_clock::now() < end) runEach();

  Json medians = Json::object();
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    std::vector counted(times[i].begin() + (2 * std::ssize(times[i]) / 3), times[i].end());
    std::ranges::sort(counted);
    medians[workloads[i].name] = counted[counted.size() / 2];
  }
  return medians;
}

Json runWorkloads(unsigned deviceNumber, double seconds) {
  const Session session(deviceNumber);
  const auto& capabilities = driver::capabilities(session.device);
  Json answer{{"device", capabilities.name}};
  Workloads workloads(session, seconds > 0);
  auto all = workloads.fromHost();
  const bool hasLayer = capabilities.hasExtension(CL_REPRISE_CAPACITY_EXTENSION_NAME);
  if (hasLayer) answer["capacity"] = nullptr;
  if (hasLayer && driver::whyNoExecutor(session.device).empty()) {
    std::ranges::move(workloads.fromDevice(), std::back_inserter(all));
    answer["capacity"] = capacityOf(workloads.nestedProgram(), session.device);
  }
  answer["microseconds"] = medianTimes(all, seconds);
  return answer;
}

}  // namespace

int probe(std::optional<unsigned> deviceNumber, double seconds, unsigned limitSeconds) {
  // Whoever asked keeps the time, but may be gone by then.
  os::endSelfAfter(std::chrono::seconds(limitSeconds));
  Json answer = Json::array();
  if (deviceNumber) {
    answer = runWorkloads(*deviceNumber, seconds);
  } else {
    for (auto* device : openDevices()) answer.push_back(describeDevice(device));
  }
  std::cout << '\n' << jsonText({{"answer", answer}}, -1) << '\n';
  return 0;
}

}  // namespace reprise::cli
