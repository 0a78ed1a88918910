// Every command. The common ones may be held back; the rest go to the driver in their turn.
#include <tuple>
#include <type_traits>

#include "capture/buffers.hpp"
#include "capture/queue.hpp"
#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "runtime/exit.hpp"
#include "runtime/objects/driver_memory.hpp"

namespace reprise::layer {
namespace {

using capture::Queue;
using Dispatch = cl_icd_dispatch;

constexpr std::size_t kNeverBlocks = 0;

template <auto One, auto Other>
constexpr bool kIsSame = false;
template <auto One>
constexpr bool kIsSame<One, One> = true;

// A command's parameters start with the queue, and end in the wait list, the event and, for a map, the error code.
// `BlockingAt` is the place of its cl_bool blocking.
template <auto Entry, std::size_t BlockingAt = kNeverBlocks, Queue::Manner Otherwise = Queue::Manner::NonBlocking,
          class = decltype(Entry)>
struct Passed;

template <auto Entry, std::size_t BlockingAt, Queue::Manner Otherwise, class Result, class... Parameters>
struct Passed<Entry, BlockingAt, Otherwise, Result (CL_API_CALL* Dispatch::*)(Parameters...)> {
  static constexpr bool kIsWrite =
      kIsSame<Entry, &Dispatch::clEnqueueWriteBuffer> || kIsSame<Entry, &Dispatch::clEnqueueWriteBufferRect> ||
      kIsSame<Entry, &Dispatch::clEnqueueWriteImage> || kIsSame<Entry, &Dispatch::clEnqueueSVMMemcpy>;
  static constexpr auto kBlocking = kIsWrite ? Queue::Manner::BlockingWrite : Queue::Manner::Blocking;
  static constexpr bool kIsMap = std::is_pointer_v<Result>;
  static constexpr std::size_t kEventAt = sizeof...(Parameters) - (kIsMap ? 2 : 1);

  static void install(Dispatch& table, const char* entryPoint) {
    name = entryPoint;
    if (table.*Entry != nullptr) table.*Entry = enqueue;
  }

  static cl_int pass(std::tuple<Parameters...> arguments, void** mapped = nullptr) {
    auto& count = std::get<kEventAt - 2>(arguments);
    auto& waits = std::get<kEventAt - 1>(arguments);
    const bool blocks = BlockingAt != kNeverBlocks && std::get<BlockingAt>(arguments);
    const runtime::Waiting waiting;
    const auto call = [&](cl_uint driverCount, const cl_event* driverWaits) {
      count = driverCount;
      waits = driverWaits;
      if constexpr (kIsMap) {
        cl_int status = CL_SUCCESS;
        std::get<kEventAt + 1>(arguments) = &status;
        *mapped = std::apply(driver::api().*Entry, arguments);
        return status;
      } else {
        return std::apply(driver::api().*Entry, arguments);
      }
    };
    // A map that is declined has no address to give.
    auto* const event = kIsMap ? nullptr : std::get<kEventAt>(arguments);
    // The commands that can block are those that use host memory.
    const auto manner = blocks ? kBlocking : BlockingAt == kNeverBlocks ? Otherwise : Queue::Manner::UsesHostMemory;
    return Queue::of(std::get<0>(arguments)).pass(manner, {count, waits}, event, call);
  }

  static void* map(std::tuple<Parameters...> arguments) {
    void* mapped = nullptr;
    driver::check(pass(arguments, &mapped), "The driver");
    require(mapped != nullptr, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event in the wait list has failed");
    return mapped;
  }

  static Result CL_API_CALL enqueue(Parameters... parameters) {
    if constexpr (kIsMap) {
      return guard(name, std::get<kEventAt + 1>(std::tuple(parameters...)), [&] { return map({parameters...}); });
    } else {
      return guard(name, [&] { return pass({parameters...}); });
    }
  }

  static inline const char* name = nullptr;
};

// Flattened, like clSetKernelArg and clFinish: the device of a loop that waits is idle while they run.
[[gnu::flatten]] cl_int CL_API_CALL enqueueNdRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                                         const size_t* offset, const size_t* global,
                                                         const size_t* local, cl_uint count, const cl_event* waits,
                                                         cl_event* event) {
  return guard("clEnqueueNDRangeKernel", [&] {
    return Queue::of(queue).launch({CL_COMMAND_NDRANGE_KERNEL, {count, waits}, event}, kernel,
                                   {dimensions, offset, global, local});
  });
}

cl_int CL_API_CALL enqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* waits,
                               cl_event* event) {
  return guard("clEnqueueTask", [&] {
    const size_t one = 1;
    return Queue::of(queue).launch({CL_COMMAND_TASK, {count, waits}, event}, kernel, {1, nullptr, &one, &one});
  });
}

template <auto Entry, cl_command_type Type, class Host>
cl_int CL_API_CALL enqueueTransfer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                                   Host* host, cl_uint count, const cl_event* waits, cl_event* event) {
  return guard(Type == CL_COMMAND_READ_BUFFER ? "clEnqueueReadBuffer" : "clEnqueueWriteBuffer", [&] {
    if (observe::enabled()) observe::noteTransfer(size, blocking != CL_FALSE);
    const auto status = Queue::of(queue).transfer({Type, {count, waits}, event}, blocking != CL_FALSE, {buffer, offset},
                                                  size, const_cast<void*>(host));
    return status ? *status
                  : Passed<Entry, 2>::pass({queue, buffer, blocking, offset, size, host, count, waits, event});
  });
}

cl_int CL_API_CALL enqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t fromOffset, size_t toOffset,
                                     size_t size, cl_uint count, const cl_event* waits, cl_event* event) {
  return guard("clEnqueueCopyBuffer", [&] {
    const capture::Call call{CL_COMMAND_COPY_BUFFER, {count, waits}, event};
    if (Queue::of(queue).copy(call, {from, fromOffset}, {to, toOffset}, size)) return CL_SUCCESS;
    return Passed<&Dispatch::clEnqueueCopyBuffer, kNeverBlocks, Queue::Manner::PartOfLoop>::pass(
        {queue, from, to, fromOffset, toOffset, size, count, waits, event});
  });
}

cl_int CL_API_CALL enqueueFillBuffer(cl_command_queue queue, cl_mem to, const void* pattern, size_t patternSize,
                                     size_t offset, size_t size, cl_uint count, const cl_event* waits,
                                     cl_event* event) {
  return guard("clEnqueueFillBuffer", [&] {
    const capture::Call call{CL_COMMAND_FILL_BUFFER, {count, waits}, event};
    if (Queue::of(queue).fill(call, {to, offset}, size, pattern, patternSize)) return CL_SUCCESS;
    return Passed<&Dispatch::clEnqueueFillBuffer, kNeverBlocks, Queue::Manner::PartOfLoop>::pass(
        {queue, to, pattern, patternSize, offset, size, count, waits, event});
  });
}

void* CL_API_CALL enqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                                   size_t offset, size_t size, cl_uint count, const cl_event* waits, cl_event* event,
                                   cl_int* errorCode) {
  return guard("clEnqueueMapBuffer", errorCode, [&] {
    if (observe::enabled()) observe::noteTransfer(size, blocking != CL_FALSE);
    const capture::Call call{CL_COMMAND_MAP_BUFFER, {count, waits}, event};
    void* mapped = blocking != CL_FALSE ? Queue::of(queue).mapAndWait(call, flags, {buffer, offset}, size) : nullptr;
    if (mapped != nullptr) return mapped;
    capture::noteMapping(buffer);
    mapped = Passed<&Dispatch::clEnqueueMapBuffer, 2>::map(
        {queue, buffer, blocking, flags, offset, size, count, waits, event, nullptr});
    runtime::driver_memory::add(mapped, size, runtime::driver_memory::Kind::Mapped);
    return mapped;
  });
}

cl_int CL_API_CALL enqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void* mapped, cl_uint count,
                                         const cl_event* waits, cl_event* event) {
  return guard("clEnqueueUnmapMemObject", [&] {
    if (Queue::of(queue).unmap({CL_COMMAND_UNMAP_MEM_OBJECT, {count, waits}, event}, memory, mapped)) return CL_SUCCESS;
    const cl_int status =
        Passed<&Dispatch::clEnqueueUnmapMemObject>::pass({queue, memory, mapped, count, waits, event});
    if (status == CL_SUCCESS) runtime::driver_memory::remove(mapped);
    return status;
  });
}

template <cl_command_type Type>
cl_int CL_API_CALL enqueueOrdering(cl_command_queue queue, cl_uint count, const cl_event* waits, cl_event* event) {
  return guard(Type == CL_COMMAND_MARKER ? "clEnqueueMarkerWithWaitList" : "clEnqueueBarrierWithWaitList", [&] {
    // In an in-order queue, such a barrier orders nothing.
    const bool isBare = Type == CL_COMMAND_BARRIER && count == 0 && waits == nullptr && event == nullptr;
    if (isBare && Queue::of(queue).info().isInOrder()) return CL_SUCCESS;
    if (Queue::of(queue).marker({Type, {count, waits}, event})) return CL_SUCCESS;
    if (Type == CL_COMMAND_BARRIER) return Queue::of(queue).passBarrier({count, waits}, event);
    return Passed<&Dispatch::clEnqueueMarkerWithWaitList, kNeverBlocks, Queue::Manner::PartOfLoop>::pass(
        {queue, count, waits, event});
  });
}

constexpr auto kMarker = enqueueOrdering<CL_COMMAND_MARKER>;
constexpr auto kBarrier = enqueueOrdering<CL_COMMAND_BARRIER>;

cl_int CL_API_CALL enqueueMarker(cl_command_queue queue, cl_event* event) {
  return event == nullptr && Queue::find(queue) != nullptr ? CL_INVALID_VALUE : kMarker(queue, 0, nullptr, event);
}

cl_int CL_API_CALL enqueueBarrier(cl_command_queue queue) { return kBarrier(queue, 0, nullptr, nullptr); }

cl_int CL_API_CALL enqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event* waits) {
  if (Queue::find(queue) != nullptr && (count == 0 || waits == nullptr)) return CL_INVALID_VALUE;
  const cl_int status = kBarrier(queue, count, waits, nullptr);
  return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}

}  // namespace

void installEnqueue(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = enqueueNdRangeKernel;
  table.clEnqueueTask = enqueueTask;
  table.clEnqueueReadBuffer = enqueueTransfer<&Dispatch::clEnqueueReadBuffer, CL_COMMAND_READ_BUFFER, void>;
  table.clEnqueueWriteBuffer = enqueueTransfer<&Dispatch::clEnqueueWriteBuffer, CL_COMMAND_WRITE_BUFFER, const void>;
  table.clEnqueueCopyBuffer = enqueueCopyBuffer;
  table.clEnqueueFillBuffer = enqueueFillBuffer;
  table.clEnqueueMapBuffer = enqueueMapBuffer;
  table.clEnqueueUnmapMemObject = enqueueUnmapMemObject;
  table.clEnqueueMarkerWithWaitList = kMarker;
  table.clEnqueueBarrierWithWaitList = kBarrier;
  table.clEnqueueMarker = enqueueMarker;
  table.clEnqueueBarrier = enqueueBarrier;
  table.clEnqueueWaitForEvents = enqueueWaitForEvents;

#define REPRISE_PASS(function, blockingAt) Passed<&Dispatch::function, blockingAt>::install(table, #function)
  REPRISE_PASS(clEnqueueReadBufferRect, 2);
  REPRISE_PASS(clEnqueueWriteBufferRect, 2);
  REPRISE_PASS(clEnqueueReadImage, 2);
  REPRISE_PASS(clEnqueueWriteImage, 2);
  REPRISE_PASS(clEnqueueMapImage, 2);
  REPRISE_PASS(clEnqueueSVMMemcpy, 1);
  REPRISE_PASS(clEnqueueSVMMap, 1);
  REPRISE_PASS(clEnqueueCopyBufferRect, kNeverBlocks);
  REPRISE_PASS(clEnqueueCopyImage, kNeverBlocks);
  REPRISE_PASS(clEnqueueCopyImageToBuffer, kNeverBlocks);
  REPRISE_PASS(clEnqueueCopyBufferToImage, kNeverBlocks);
  REPRISE_PASS(clEnqueueFillImage, kNeverBlocks);
  REPRISE_PASS(clEnqueueMigrateMemObjects, kNeverBlocks);
  REPRISE_PASS(clEnqueueNativeKernel, kNeverBlocks);
  REPRISE_PASS(clEnqueueSVMFree, kNeverBlocks);
  REPRISE_PASS(clEnqueueSVMMemFill, kNeverBlocks);
  REPRISE_PASS(clEnqueueSVMUnmap, kNeverBlocks);
  REPRISE_PASS(clEnqueueSVMMigrateMem, kNeverBlocks);
  REPRISE_PASS(clEnqueueAcquireGLObjects, kNeverBlocks);
  REPRISE_PASS(clEnqueueReleaseGLObjects, kNeverBlocks);
  REPRISE_PASS(clEnqueueAcquireEGLObjectsKHR, kNeverBlocks);
  REPRISE_PASS(clEnqueueReleaseEGLObjectsKHR, kNeverBlocks);
#undef REPRISE_PASS
}

}  // namespace reprise::layer
