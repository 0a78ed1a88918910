// The layer's record of a host queue. A command goes straight to the driver's queue, or is held back in a stream.
// A fence makes a stream wait for the driver's queue, and a gate does the reverse.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/kernels/nd_range.hpp"
#include "runtime/queues/stream.hpp"
#include "support/immortal.hpp"

namespace reprise::runtime {

class Queue : public Shared {
 public:
  static Registry<Queue>& registry() { return immortal<Registry<Queue>>(); }
  static Queue* find(cl_command_queue handle) { return registry().find(handle); }
  static Queue& of(cl_command_queue handle) {
    auto* const queue = find(handle);
    return queue != nullptr ? *queue : refuse();
  }
  // Lists a new reference of the application's.
  static void track(cl_command_queue handle);
  // For when the application may call the driver past the layer: from now on, the driver's queues show all work.
  static void stopHoldingBack();

  explicit Queue(driver::Queue queue);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  [[nodiscard]] cl_command_queue handle() const { return queue_.get(); }
  [[nodiscard]] cl_context context() const { return context_; }
  [[nodiscard]] cl_device_id device() const { return device_; }
  [[nodiscard]] cl_command_queue_properties properties() const { return properties_; }
  [[nodiscard]] bool profiles() const { return (properties_ & CL_QUEUE_PROFILING_ENABLE) != 0; }
  // Rises with every command that may still be pending.
  [[nodiscard]] std::uint64_t commandsSoFar() const { return passed_ + stream_->appended(); }

  // Never blocks on the job, which is destroyed before its event ends.
  void submit(cl_command_type type, Job job, WaitList waits, cl_event* event,
              std::shared_ptr<void> attachment = nullptr);
  cl_int launch(cl_command_type type, cl_kernel kernel, const NdRange& range, WaitList waits, cl_event* event);

  // Each returns false if the command is the driver's to take, or to refuse.
  bool holdBackTransfer(cl_command_type type, const Transfer& transfer, WaitList waits, cl_event* event);
  bool holdBackMarker(cl_command_type type, WaitList waits, cl_event* event);
  [[nodiscard]] bool isStaging() const { return stagesTransfers_; }
  // Waits for this queue's backlog and for every queue's reads and writes, as far as no user event can hinder them.
  void awaitUnhindered();

  // `call(count, events)` gives a command to the driver's queue, in its turn.
  // A blocking write may return before it has run.
  enum class Manner : std::uint8_t { Blocking, BlockingWrite, NonBlocking, PartOfLoop };
  template <class Call>
  cl_int pass(Manner manner, WaitList waits, cl_event* event, Call call) {
    const WaitList given = waits;
    Passage passage;
    if (const cl_int status = prepare(manner, waits, passage); status != CL_SUCCESS) {
      return declineAfterFailedWait(manner, status, event);
    }
    const cl_int status = call(waits.count, waits.events);
    if (status == CL_SUCCESS) noteOtherQueues(given);
    return conclude(manner, passage, status);
  }

  cl_int passBarrier(WaitList waits, cl_event* event);
  cl_int flush();
  cl_int finish();

 private:
  struct Passage {
    std::vector<cl_event> waits;
    std::vector<driver::Event> twins;
    std::uint64_t passedBefore = 0;
  };

  static bool blocks(Manner manner) { return manner == Manner::Blocking || manner == Manner::BlockingWrite; }
  [[noreturn]] static Queue& refuse();
  [[nodiscard]] bool isInOrder() const { return (properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  // Whether the stream has commands that the driver's queue does not wait for.
  [[nodiscard]] bool isHoldingBack() const {
    const auto last = stream_->appended();
    return last > gated_.load(std::memory_order_acquire) && last > stream_->finished();
  }
  // A wait between two queues ends a run of launches in both. The list is known to be valid.
  void noteOtherQueues(WaitList waits);
  [[nodiscard]] bool couldBlock(const Transfer& transfer) const;
  [[nodiscard]] bool holdBackLaunch(cl_command_type type, const Kernel::Target& target, const executor::Range& range,
                                    WaitList waits, cl_event* event);
  template <class Describe>
  void holdBack(Chunk::Kind kind, cl_command_type type, WaitList waits, cl_event* event, Describe describe);

  void fence();
  void gate();
  void appendGate(Stream& stream);
  Stream& idleSideStream();

  cl_int prepare(Manner manner, WaitList& waits, Passage& passage);
  cl_int declineAfterFailedWait(Manner manner, cl_int status, cl_event* event);
  cl_int conclude(Manner manner, const Passage& passage, cl_int status);
  cl_int takeFailure();

  driver::Queue queue_;
  cl_context context_;
  cl_device_id device_;
  cl_command_queue_properties properties_;
  bool stagesTransfers_;
  std::size_t originAlignment_;
  std::shared_ptr<LoopWatcher> loops_;
  std::shared_ptr<Stream> stream_;

  std::atomic<std::uint64_t> lastHostTransfer_ = 0;  // The ticket of the last that is not hindered.
  std::atomic<std::uint64_t> passed_ = 0;            // Commands that the driver's queue has taken.
  std::atomic<std::uint64_t> fenced_ = 0;        // How many of them have ended, or hold up the stream until they do.
  std::atomic<std::uint64_t> flushed_ = 0;       // How many of them have been flushed.
  std::atomic<std::uint64_t> unfinished_ = 0;    // The first that the driver's clFinish has not covered, or less.
  std::atomic<std::uint64_t> passedAtWait_ = 0;  // How many there were when the application last waited for an event.
  std::atomic<std::uint64_t> gated_ = 0;         // The last ticket that the driver's queue waits for.
  std::atomic<std::uint64_t> awaitedAt_ = 0;     // commandsSoFar, when another queue last waited for this one.

  std::mutex ordering_;  // Fences and gates reach the stream and the driver in the same order.
  // Jobs of an out-of-order queue that may wait for a user event must not wait for each other.
  std::vector<std::shared_ptr<Stream>> sideStreams_;
  driver::Event lastBarrier_;
};

}  // namespace reprise::runtime
