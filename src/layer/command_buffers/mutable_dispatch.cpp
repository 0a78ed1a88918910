// Updating and querying kernel commands.
#include <vector>

#include "layer/command_buffers/entry_points.hpp"
#include "layer/reply.hpp"

namespace reprise::layer {
namespace {

cl_int CL_API_CALL updateMutableCommands(cl_command_buffer_khr handle, cl_uint count, const cl_uint* types,
                                         const void** configs) {
  using capture::countedList;
  return guard("clUpdateMutableCommandsKHR", [&] {
    auto* const buffer = capture::CommandBuffer::of(handle);
    for (const cl_uint type : countedList(types, count)) {
      require(type == REPRISE_MUTABLE_DISPATCH_CONFIG, CL_INVALID_VALUE, "a configuration's type is unknown");
    }
    std::vector<reprise_mutable_dispatch_config> changes;
    for (const void* config : countedList(configs, count)) {
      require(config != nullptr, CL_INVALID_VALUE, "a configuration is null");
      changes.push_back(*static_cast<const reprise_mutable_dispatch_config*>(config));
    }
    buffer->update(changes);
  });
}

cl_int CL_API_CALL getMutableCommandInfo(cl_mutable_command_khr handle, cl_uint name, size_t size, void* value,
                                         size_t* sizeReturned) {
  return guard("clGetMutableCommandInfoKHR", [&] {
    const auto& dispatch = capture::Dispatch::of(handle);
    const auto launch = dispatch.owner->launchOf(dispatch);
    const auto& range = launch.range;
    const Reply reply{size, value, sizeReturned};
    const auto sizes = [&](const auto& three) {
      return reply.array(std::vector<size_t>(three.begin(), three.begin() + range.dimensions));
    };
    switch (name) {
      case CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR:
        return reply.value<cl_command_queue>(dispatch.owner->queue().info().handle);
      case CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR:
        return reply.value<cl_command_buffer_khr>(dispatch.owner->handle());
      case CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR:
        return reply.value<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL);
      case CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR:
        return reply.array(dispatch.properties.given());
      case CL_MUTABLE_DISPATCH_KERNEL_KHR:
        return reply.value<cl_kernel>(launch.kernel->kernel->handle());
      case CL_MUTABLE_DISPATCH_DIMENSIONS_KHR:
        return reply.value<cl_uint>(range.dimensions);
      case CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR:
        return sizes(range.offset);
      case CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR:
        return sizes(range.items);
      case CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR:
        return sizes(range.group);
      default:
        return CL_INVALID_VALUE;
    }
  });
}

}  // namespace

void provideMutableDispatch(reprise_command_buffer_api& functions) {
  functions.clUpdateMutableCommandsKHR = updateMutableCommands;
  functions.clGetMutableCommandInfoKHR = getMutableCommandInfo;
}

}  // namespace reprise::layer
