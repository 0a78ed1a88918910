// What the entry points of the command-buffer extensions share.
#pragma once

#include "capture/command_buffers/command_buffer.hpp"
#include "layer/guard.hpp"
#include "reprise/loop.h"

namespace reprise::layer {

// Each fills in its own functions.
void provideCommandBuffers(reprise_command_buffer_api& functions);
void provideRecording(reprise_command_buffer_api& functions);
void provideMutableDispatch(reprise_command_buffer_api& functions);
void provideLoops(reprise_loop_api& functions);

constexpr cl_command_queue_properties kCommandBufferQueueProperties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
constexpr cl_mutable_dispatch_fields_khr kUpdatableFields =
    CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR |
    CL_MUTABLE_DISPATCH_ARGUMENTS_KHR | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

// The queue that a command buffer is to run on: `substitute`, or its own if that is null.
capture::Queue& queueFor(const capture::CommandBuffer& commands, const cl_command_queue* substitute);

// Says so, once, if the application may be expecting the driver's own signatures.
void warnOfOtherRevision(cl_device_id device);

}  // namespace reprise::layer
