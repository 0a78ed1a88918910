// Device queries say what the driver and the layer provide together.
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

// The layer serves device queues even where the driver has its own.
Answer answerForDeviceQueues(cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
      return reply.value<cl_device_device_enqueue_capabilities>(CL_DEVICE_QUEUE_SUPPORTED |
                                                                CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT);
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
      return reply.value<cl_uint>(runtime::kPreferredDeviceQueueBytes);
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
      return reply.value<cl_uint>(runtime::kMaxDeviceQueueBytes);
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
      return reply.value<cl_command_queue_properties>(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE |
                                                      CL_QUEUE_PROFILING_ENABLE);
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
      return reply.value<cl_uint>(runtime::kMaxDeviceQueues);
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
      return reply.value<cl_uint>(runtime::kMaxDeviceEvents);
    default:
      return std::nullopt;
  }
}

Answer answerForFeatures(cl_device_id device, cl_device_info name, const Reply& reply) {
  switch (name) {
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
    case CL_DEVICE_PIPE_SUPPORT:
      return reply.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
      return reply.value<std::size_t>(runtime::maxVariableBytes(device));
    default:
      return std::nullopt;
  }
}

Answer answerForPipes(cl_device_id device, cl_device_info name, const Reply& reply) {
  const auto unlessTheDriverHasThem = [&](cl_uint limit) {
    return driver::capabilities(device).features.pipes ? Answer() : reply.value<cl_uint>(limit);
  };
  switch (name) {
    case CL_DEVICE_MAX_PIPE_ARGS:
      return unlessTheDriverHasThem(runtime::kMaxPipeArguments);
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
      return unlessTheDriverHasThem(runtime::kMaxPipeReservations);
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
      return unlessTheDriverHasThem(runtime::kMaxPipePacketBytes);
    default:
      return std::nullopt;
  }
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
  if (const auto status = answerForDeviceQueues(name, reply)) return status;
  if (const auto status = answerForFeatures(device, name, reply)) return status;
  if (const auto status = answerForPipes(device, name, reply)) return status;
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
