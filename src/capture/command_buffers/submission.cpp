#include "capture/command_buffers/submission.hpp"

#include <utility>

#include "capture/command_buffers/lists.hpp"

namespace reprise::capture {

using runtime::Event;

bool Submitter::extendLast(Queue& queue, const std::shared_ptr<const Sequence>& sequence) {
  std::shared_ptr<Playback> last;
  const std::lock_guard lock(mutex_);
  last = last_.lock();
  if (!last || lastQueue_.lock().get() != &queue || last->sequence != sequence ||
      commandsInQueue_ != queue.commandsSoFar() || runtime::driverIsCalledDirectly) {
    return false;
  }
  for (auto count = last->iterations.load(); count != 0;) {
    if (last->iterations.compare_exchange_weak(count, count + 1)) return true;
  }
  return false;
}

void Submitter::submit(Queue& queue, std::shared_ptr<const Sequence> sequence, runtime::WaitList waits,
                       cl_event* event) {
  const bool isPlain = waits.count == 0 && waits.events == nullptr && event == nullptr;
  if (isPlain && extendLast(queue, sequence)) return;
  const auto expected = queue.commandsSoFar() + 1;
  auto playback = std::make_shared<Playback>();
  playback->sequence = std::move(sequence);
  const std::weak_ptr<Playback> weak = playback;
  queue.submit({CL_COMMAND_COMMAND_BUFFER_KHR, waits, event}, nullptr, std::move(playback));
  if (!isPlain) return;
  // If more than the playback went into the queue meanwhile, the count never matches.
  const std::lock_guard lock(mutex_);
  lastQueue_ = runtime::share(queue);
  last_ = weak;
  commandsInQueue_ = expected;
}

void submitLoop(Queue& queue, std::shared_ptr<const Sequence> sequence, graph::Repetition repetition,
                std::uint64_t iterations, runtime::WaitList waits, cl_event* event) {
  auto playback = std::make_shared<Playback>();
  playback->sequence = std::move(sequence);
  playback->repetition = std::move(repetition);
  playback->iterations = iterations;
  const auto progress = playback->progress;
  queue.submit({CL_COMMAND_COMMAND_BUFFER_KHR, waits, event}, nullptr, std::move(playback), progress);
}

LoopProgress& progressOf(cl_event loop) {
  const auto* event = Event::from(loop);
  require(event != nullptr && event->type() == CL_COMMAND_COMMAND_BUFFER_KHR && event->attachment() != nullptr,
          CL_INVALID_EVENT, "the event is not a loop's");
  return *static_cast<LoopProgress*>(event->attachment().get());
}

cl_uint stateOf(cl_event loop) {
  const auto& progress = progressOf(loop);
  const cl_int status = Event::from(loop)->status();
  if (status == CL_COMPLETE) return progress.ending;
  return status < 0 ? CL_LOOP_FAILED_REPRISE : CL_LOOP_PENDING_REPRISE;
}

}  // namespace reprise::capture
