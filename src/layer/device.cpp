// Device queries say what the driver and the layer provide together.
#include <CL/cl_ext.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "driver/info.hpp"
#include "layer/areas.hpp"
#include "layer/extensions.hpp"
#include "layer/guard.hpp"
#include "layer/reply.hpp"
#include "runtime/features.hpp"

namespace reprise::layer {
namespace {

using driver::api;
using Answer = std::optional<cl_int>;

// Each of these looks at the device only for its own queries, since that may take a probe.

// The layer serves device queues even where the driver has its own.
Answer answerForDeviceQueues(cl_device_id device, cl_device_info name, const Reply& reply) {
  const auto ifServed = [&]<class Value>(Value value) {
    return runtime::obstacles(driver::capabilities(device)).deviceEnqueue.empty() ? reply.value<Value>(value)
                                                                                  : Answer();
  };
  switch (name) {
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
      return ifServed(
          cl_device_device_enqueue_capabilities{CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT});
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
      return ifServed(runtime::kPreferredDeviceQueueBytes);
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
      return ifServed(runtime::kMaxDeviceQueueBytes);
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
      return ifServed(cl_command_queue_properties{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE});
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
      return ifServed(runtime::kMaxDeviceQueues);
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
      return ifServed(runtime::kMaxDeviceEvents);
    default:
      return std::nullopt;
  }
}

Answer answerForFeatures(cl_device_id device, cl_device_info name, const Reply& reply) {
  using driver::Features;
  const auto whether = [&](bool Features::* feature) {
    return reply.value<cl_bool>(runtime::advertisedFeatures(driver::capabilities(device)).*feature);
  };
  switch (name) {
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
      return whether(&Features::genericPointers);
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
      return whether(&Features::nonUniformGroups);
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
      return whether(&Features::workGroupFunctions);
    case CL_DEVICE_PIPE_SUPPORT:
      return whether(&Features::pipes);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      return reply.value<std::size_t>(runtime::maxVariableBytes(device));
    default:
      return std::nullopt;
  }
}

Answer answerForPipes(cl_device_id device, cl_device_info name, const Reply& reply) {
  const auto ifSupplied = [&](cl_uint limit) {
    const auto& known = driver::capabilities(device);
    return !known.features.pipes && runtime::obstacles(known).pipes.empty() ? reply.value<cl_uint>(limit) : Answer();
  };
  switch (name) {
    case CL_DEVICE_MAX_PIPE_ARGS:
      return ifSupplied(runtime::kMaxPipeArguments);
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
      return ifSupplied(runtime::kMaxPipeReservations);
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
      return ifSupplied(runtime::kMaxPipePacketBytes);
    default:
      return std::nullopt;
  }
}

Answer answerForLanguage(cl_device_id device, cl_device_info name, const Reply& reply) {
  const bool asksForVersion = name == CL_DEVICE_OPENCL_C_VERSION || name == CL_DEVICE_OPENCL_C_ALL_VERSIONS ||
                              name == CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR;
  if (!asksForVersion || !runtime::completesLanguage20(driver::capabilities(device))) return std::nullopt;
  constexpr cl_version kVersion = CL_MAKE_VERSION(2, 0, 0);
  if (name == CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR) {
    return reply.value<cl_version>(std::max(driver::deviceInfo<cl_version>(device, name), kVersion));
  }
  if (name == CL_DEVICE_OPENCL_C_ALL_VERSIONS) {
    auto versions = driver::deviceInfo<std::vector<cl_name_version>>(device, name);
    versions.push_back(driver::nameVersion("OpenCL C", kVersion));
    std::ranges::sort(versions, {}, &cl_name_version::version);
    return reply.array(versions);
  }
  // The vendor's words after the number stay.
  constexpr std::string_view kReported = "OpenCL C 2.0";
  auto text = driver::deviceInfo<std::string>(device, name);
  if (text.starts_with("OpenCL C 1.")) text.replace(0, kReported.size(), kReported);
  return reply.text(text);
}

Answer answerForLists(cl_device_id device, cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_EXTENSIONS:
      return reply.text(withLayerExtensions(driver::deviceInfo<std::string>(device, name)));
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
      return reply.array(withLayerExtensions(driver::capabilities(device).extensions));
    case CL_DEVICE_OPENCL_C_FEATURES:
      return reply.array(runtime::languageFeatures(driver::capabilities(device)));
    default:
      return std::nullopt;
  }
}

Answer answerForDevice(cl_device_id device, cl_device_info name, const Reply& reply) {
  for (const auto answer : {answerForDeviceQueues, answerForFeatures, answerForPipes, answerForLanguage}) {
    if (const auto status = answer(device, name, reply)) return status;
  }
  return answerForLists(device, name, reply);
}

cl_int CL_API_CALL getDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                                 size_t* sizeReturned) {
  return guard("clGetDeviceInfo", [&] {
    const auto status = answerForDevice(device, name, {size, value, sizeReturned});
    if (!status) return api().clGetDeviceInfo(device, name, size, value, sizeReturned);
    driver::capabilities(device);  // Refuses what is not a device.
    return *status;
  });
}

}  // namespace

void installDevice(cl_icd_dispatch& table) { table.clGetDeviceInfo = getDeviceInfo; }

}  // namespace reprise::layer
