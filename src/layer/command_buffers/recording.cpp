// The clCommand* functions.
#include "layer/command_buffers/entry_points.hpp"

namespace reprise::layer {
namespace {

using capture::CommandBuffer;

// The parameters that all of them have.
struct Recording {
  cl_command_buffer_khr handle;
  cl_command_queue queue;
  const cl_properties* properties;
  capture::SyncPoints points;
  cl_mutable_command_khr* mutableHandle;

  [[nodiscard]] CommandBuffer* buffer() const {
    auto* const found = CommandBuffer::of(handle);
    require(queue == nullptr, CL_INVALID_COMMAND_QUEUE, "the queue must be null: the command buffer has only one");
    return found;
  }

  [[nodiscard]] CommandBuffer* bufferForPlainCommand() const {
    auto* const found = buffer();
    // The older signatures have a handle in this place, and its first word is never 0.
    require(properties == nullptr || *properties == 0, CL_INVALID_VALUE,
            "this command takes no properties; a program built for a revision before 0.9.5 needs "
            "REPRISE_COMMAND_BUFFERS=0");
    require(mutableHandle == nullptr, CL_INVALID_VALUE, "only a kernel command has a mutable handle");
    return found;
  }

  template <class Make, class... Arguments>
  cl_int memoryCommand(const char* entryPoint, Make make, Arguments... arguments) const {
    return guard(entryPoint, [&] {
      auto* const into = bufferForPlainCommand();
      into->record(make(into->target(), arguments...), points);
    });
  }
};

// Gathers the parameters that REPRISE_RECORD_INTO and REPRISE_RECORD_AFTER declare.
#define REPRISE_RECORDING \
  (Recording{command_buffer, queue, properties, {num_sync_points, sync_point_wait_list, sync_point}, mutable_handle})

cl_int CL_API_CALL recordBarrier(REPRISE_RECORD_INTO, REPRISE_RECORD_AFTER) {
  return guard("clCommandBarrierWithWaitListKHR", [&] {
    const auto call = REPRISE_RECORDING;
    call.bufferForPlainCommand()->recordBarrier(call.points);
  });
}

cl_int CL_API_CALL recordCopyBuffer(REPRISE_RECORD_INTO, cl_mem from, cl_mem to, size_t fromOffset, size_t toOffset,
                                    size_t size, REPRISE_RECORD_AFTER) {
  return REPRISE_RECORDING.memoryCommand("clCommandCopyBufferKHR", capture::copyBuffer, from, to, fromOffset, toOffset,
                                         size);
}

cl_int CL_API_CALL recordCopyRectangle(REPRISE_RECORD_INTO, cl_mem from, cl_mem to, const size_t* fromOrigin,
                                       const size_t* toOrigin, const size_t* region, size_t fromRow, size_t fromSlice,
                                       size_t toRow, size_t toSlice, REPRISE_RECORD_AFTER) {
  return REPRISE_RECORDING.memoryCommand("clCommandCopyBufferRectKHR", capture::copyRectangle,
                                         capture::Rectangle{from, fromOrigin, fromRow, fromSlice},
                                         capture::Rectangle{to, toOrigin, toRow, toSlice}, region);
}

cl_int CL_API_CALL recordCopyBufferToImage(REPRISE_RECORD_INTO, cl_mem from, cl_mem to, size_t fromOffset,
                                           const size_t* toOrigin, const size_t* region, REPRISE_RECORD_AFTER) {
  return REPRISE_RECORDING.memoryCommand("clCommandCopyBufferToImageKHR", capture::copyBufferToImage, from, to,
                                         fromOffset, toOrigin, region);
}

cl_int CL_API_CALL recordCopyImage(REPRISE_RECORD_INTO, cl_mem from, cl_mem to, const size_t* fromOrigin,
                                   const size_t* toOrigin, const size_t* region, REPRISE_RECORD_AFTER) {
  return REPRISE_RECORDING.memoryCommand("clCommandCopyImageKHR", capture::copyImage, from, to, fromOrigin, toOrigin,
                                         region);
}

cl_int CL_API_CALL recordCopyImageToBuffer(REPRISE_RECORD_INTO, cl_mem from, cl_mem to, const size_t* fromOrigin,
                                           const size_t* region, size_t toOffset, REPRISE_RECORD_AFTER) {
  return REPRISE_RECORDING.memoryCommand("clCommandCopyImageToBufferKHR", capture::copyImageToBuffer, from, to,
                                         fromOrigin, region, toOffset);
}

cl_int CL_API_CALL recordFillBuffer(REPRISE_RECORD_INTO, cl_mem buffer, const void* pattern, size_t patternSize,
                                    size_t offset, size_t size, REPRISE_RECORD_AFTER) {
  return REPRISE_RECORDING.memoryCommand("clCommandFillBufferKHR", capture::fillBuffer, buffer,
                                         capture::Pattern{pattern, patternSize}, offset, size);
}

cl_int CL_API_CALL recordFillImage(REPRISE_RECORD_INTO, cl_mem image, const void* colour, const size_t* origin,
                                   const size_t* region, REPRISE_RECORD_AFTER) {
  return REPRISE_RECORDING.memoryCommand("clCommandFillImageKHR", capture::fillImage, image, colour, origin, region);
}

cl_int CL_API_CALL recordCopySvm(REPRISE_RECORD_INTO, void* to, const void* from, size_t size, REPRISE_RECORD_AFTER) {
  return REPRISE_RECORDING.memoryCommand("clCommandSVMMemcpyKHR", capture::copySvm, to, from, size);
}

cl_int CL_API_CALL recordFillSvm(REPRISE_RECORD_INTO, void* to, const void* pattern, size_t patternSize, size_t size,
                                 REPRISE_RECORD_AFTER) {
  return REPRISE_RECORDING.memoryCommand("clCommandSVMMemFillKHR", capture::fillSvm, to,
                                         capture::Pattern{pattern, patternSize}, size);
}

cl_int CL_API_CALL recordKernel(REPRISE_RECORD_INTO, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                                const size_t* global, const size_t* local, REPRISE_RECORD_AFTER) {
  return guard("clCommandNDRangeKernelKHR", [&] {
    const auto call = REPRISE_RECORDING;
    auto* const into = call.buffer();
    const capture::PropertyList given(
        properties, {{CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, kUpdatableFields},
                     {CL_MUTABLE_DISPATCH_ASSERTS_KHR, CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR}});
    const bool assertsGroups = given.valueOr(CL_MUTABLE_DISPATCH_ASSERTS_KHR, 0) != 0 ||
                               into->properties().valueOr(CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR, 0) != 0;
    require(!assertsGroups || local != nullptr, CL_INVALID_VALUE,
            "an assertion about the number of work-groups needs a local size");
    auto* const recorded =
        into->record(kernel, {dimensions, offset, global, local},
                     {given.valueOr(CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, kUpdatableFields), given}, call.points);
    if (mutable_handle != nullptr) *mutable_handle = recorded;
  });
}

}  // namespace

void provideRecording(reprise_command_buffer_api& functions) {
  functions.clCommandBarrierWithWaitListKHR = recordBarrier;
  functions.clCommandCopyBufferKHR = recordCopyBuffer;
  functions.clCommandCopyBufferRectKHR = recordCopyRectangle;
  functions.clCommandCopyBufferToImageKHR = recordCopyBufferToImage;
  functions.clCommandCopyImageKHR = recordCopyImage;
  functions.clCommandCopyImageToBufferKHR = recordCopyImageToBuffer;
  functions.clCommandFillBufferKHR = recordFillBuffer;
  functions.clCommandFillImageKHR = recordFillImage;
  functions.clCommandSVMMemcpyKHR = recordCopySvm;
  functions.clCommandSVMMemFillKHR = recordFillSvm;
  functions.clCommandNDRangeKernelKHR = recordKernel;
}

}  // namespace reprise::layer
