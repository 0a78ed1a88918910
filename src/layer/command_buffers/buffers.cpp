// Creating, finalising, enqueueing and querying command buffers.
#include "layer/command_buffers/entry_points.hpp"
#include "layer/reply.hpp"

namespace reprise::layer {
namespace {

using capture::CommandBuffer;

cl_command_buffer_khr CL_API_CALL createCommandBuffer(cl_uint queueCount, const cl_command_queue* queues,
                                                      const cl_properties* properties, cl_int* errorCode) {
  return guard("clCreateCommandBufferKHR", errorCode, [&] {
    require(queueCount == 1 && queues != nullptr, CL_INVALID_VALUE, "a command buffer takes exactly one queue");
    auto& queue = capture::Queue::of(*queues);
    warnOfOtherRevision(queue.info().device);
    const capture::PropertyList given(
        properties,
        {{CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR},
         {CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR, CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR}});
    return CommandBuffer::create(queue, given);
  });
}

cl_int CL_API_CALL retainCommandBuffer(cl_command_buffer_khr handle) {
  return guard("clRetainCommandBufferKHR", [&] { CommandBuffer::retain(handle); });
}

cl_int CL_API_CALL releaseCommandBuffer(cl_command_buffer_khr handle) {
  return guard("clReleaseCommandBufferKHR", [&] { CommandBuffer::release(handle); });
}

cl_int CL_API_CALL finaliseCommandBuffer(cl_command_buffer_khr handle) {
  return guard("clFinalizeCommandBufferKHR", [&] { CommandBuffer::of(handle)->finalise(); });
}

cl_int CL_API_CALL enqueueCommandBuffer(cl_uint queueCount, cl_command_queue* queues, cl_command_buffer_khr handle,
                                        cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return guard("clEnqueueCommandBufferKHR", [&] {
    auto* const commands = CommandBuffer::of(handle);
    require(queueCount == (queues == nullptr ? 0 : 1), CL_INVALID_VALUE, "a command buffer runs on exactly one queue");
    commands->submitter.submit(queueFor(*commands, queues), commands->executable(), {waitCount, waitList}, event);
  });
}

cl_int CL_API_CALL getCommandBufferInfo(cl_command_buffer_khr handle, cl_uint name, size_t size, void* value,
                                        size_t* sizeReturned) {
  return guard("clGetCommandBufferInfoKHR", [&] {
    const auto* const commands = CommandBuffer::of(handle);
    const Reply reply{size, value, sizeReturned};
    switch (name) {
      case CL_COMMAND_BUFFER_NUM_QUEUES_KHR:
        return reply.value<cl_uint>(1);
      case CL_COMMAND_BUFFER_QUEUES_KHR:
        return reply.value<cl_command_queue>(commands->queue().info().handle);
      case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR:
        return reply.value<cl_uint>(CommandBuffer::references(handle));
      case CL_COMMAND_BUFFER_STATE_KHR:
        return reply.value<cl_command_buffer_state_khr>(commands->state());
      case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR:
        return reply.array(commands->properties().given());
      case CL_COMMAND_BUFFER_CONTEXT_KHR:
        return reply.value<cl_context>(commands->target().context);
      default:
        return CL_INVALID_VALUE;
    }
  });
}

}  // namespace

capture::Queue& queueFor(const CommandBuffer& commands, const cl_command_queue* substitute) {
  auto& queue = substitute == nullptr ? commands.queue() : capture::Queue::of(*substitute);
  require((queue.info().properties & ~kCommandBufferQueueProperties) == 0, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR,
          "the queue has a property that command buffers do not support");
  require(queue.info().device == commands.target().device, CL_INVALID_DEVICE,
          "the queue is for another device than the command buffer");
  require(queue.info().context == commands.target().context, CL_INVALID_CONTEXT,
          "the queue belongs to another context than the command buffer");
  return queue;
}

void provideCommandBuffers(reprise_command_buffer_api& functions) {
  functions.clCreateCommandBufferKHR = createCommandBuffer;
  functions.clRetainCommandBufferKHR = retainCommandBuffer;
  functions.clReleaseCommandBufferKHR = releaseCommandBuffer;
  functions.clFinalizeCommandBufferKHR = finaliseCommandBuffer;
  functions.clEnqueueCommandBufferKHR = enqueueCommandBuffer;
  functions.clGetCommandBufferInfoKHR = getCommandBufferInfo;
}

}  // namespace reprise::layer
