// cl_reprise_loop.
#include "capture/command_buffers/repetition.hpp"
#include "layer/command_buffers/entry_points.hpp"
#include "layer/reply.hpp"

namespace reprise::layer {
namespace {

cl_int CL_API_CALL enqueueLoop(cl_command_queue queue, cl_command_buffer_khr handle,
                               const cl_loop_config_reprise* config, cl_uint waitCount, const cl_event* waitList,
                               cl_event* event) {
  return guard("clEnqueueLoopREPRISE", [&] {
    const auto& buffer = *capture::CommandBuffer::of(handle);
    require(config != nullptr, CL_INVALID_VALUE, "the loop's configuration is null");
    auto& into = queueFor(buffer, queue == nullptr ? nullptr : &queue);
    const auto sequence = buffer.executable();
    capture::submitLoop(into, sequence, capture::repetitionOf(*config, buffer, *sequence), config->max_iterations,
                        {waitCount, waitList}, event);
  });
}

cl_int CL_API_CALL getLoopInfo(cl_event loop, cl_uint name, size_t size, void* value, size_t* sizeReturned) {
  return guard("clGetLoopInfoREPRISE", [&] {
    const auto& progress = capture::progressOf(loop);
    const Reply reply{size, value, sizeReturned};
    switch (name) {
      case CL_LOOP_ITERATIONS_REPRISE:
        return reply.value<cl_ulong>(progress.iterations.load());
      case CL_LOOP_FUSED_ITERATIONS_REPRISE:
        return reply.value<cl_ulong>(progress.fused.load());
      case CL_LOOP_STATE_REPRISE:
        return reply.value<cl_uint>(capture::stateOf(loop));
      default:
        return CL_INVALID_VALUE;
    }
  });
}

cl_int CL_API_CALL cancelLoop(cl_event loop) {
  return guard("clCancelLoopREPRISE", [&] { capture::progressOf(loop).cancelled = true; });
}

}  // namespace

void provideLoops(reprise_loop_api& functions) {
  functions.clEnqueueLoopREPRISE = enqueueLoop;
  functions.clGetLoopInfoREPRISE = getLoopInfo;
  functions.clCancelLoopREPRISE = cancelLoop;
}

}  // namespace reprise::layer
