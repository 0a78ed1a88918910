#include "runtime/commands/submission.hpp"

#include <utility>

#include "runtime/commands/lists.hpp"
#include "runtime/commands/playback.hpp"

namespace reprise::runtime::commands {

bool Submitter::extendTail(Queue& queue, const std::shared_ptr<const Sequence>& sequence) {
  const std::lock_guard lock(mutex_);
  if (tail_.queue.lock().get() != &queue || tail_.sequence.lock() != sequence ||
      tail_.commandsInQueue != queue.commandsSoFar() || driverIsCalledDirectly) {
    return false;
  }
  for (auto count = tail_.iterations->load(); count != 0;) {
    if (tail_.iterations->compare_exchange_weak(count, count + 1)) return true;
  }
  return false;
}

void Submitter::submit(Queue& queue, std::shared_ptr<const Sequence> sequence, WaitList waits, cl_event* event) {
  const bool isPlain = waits.count == 0 && waits.events == nullptr && event == nullptr;
  if (isPlain && extendTail(queue, sequence)) return;

  Tail tail{share(queue), sequence, queue.commandsSoFar() + 1, std::make_shared<Count>(1)};
  const auto job = [sequence = std::move(sequence), iterations = tail.iterations](const JobContext& context) {
    Repetition repetition;
    repetition.iterations = iterations->exchange(0);
    Progress progress;
    return play(*sequence, repetition, progress, context);
  };
  queue.submit(CL_COMMAND_COMMAND_BUFFER_KHR, job, waits, event);
  if (!isPlain) return;
  // If more than the job went into the queue meanwhile, the count never matches.
  const std::lock_guard lock(mutex_);
  tail_ = std::move(tail);
}

void submitLoop(Queue& queue, std::shared_ptr<const Sequence> sequence, Repetition repetition, WaitList waits,
                cl_event* event) {
  const auto progress = std::make_shared<Progress>();
  Job job = [sequence = std::move(sequence), repetition = std::move(repetition), progress](const JobContext& context) {
    return play(*sequence, repetition, *progress, context);
  };
  queue.submit(CL_COMMAND_COMMAND_BUFFER_KHR, std::move(job), waits, event, progress);
}

Progress& progressOf(cl_event loop) {
  const auto* event = Event::from(loop);
  require(event != nullptr && event->type() == CL_COMMAND_COMMAND_BUFFER_KHR && event->attachment() != nullptr,
          CL_INVALID_EVENT, "the event is not a loop's");
  return *static_cast<Progress*>(event->attachment().get());
}

cl_uint stateOf(cl_event loop) {
  const auto& progress = progressOf(loop);
  const cl_int status = Event::from(loop)->status();
  if (status == CL_COMPLETE) return progress.ending;
  return status < 0 ? CL_LOOP_FAILED_REPRISE : CL_LOOP_PENDING_REPRISE;
}

}  // namespace reprise::runtime::commands
