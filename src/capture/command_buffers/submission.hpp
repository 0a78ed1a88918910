// Puts command buffers into the application's queues.
#pragma once

#include <memory>
#include <mutex>

#include "capture/queue.hpp"

namespace reprise::capture {

// Enqueues one command buffer. Calls with nothing between them become one loop, which grows until it starts.
class Submitter {
 public:
  void submit(Queue& queue, std::shared_ptr<const Sequence> sequence, runtime::WaitList waits, cl_event* event);

 private:
  bool extendLast(Queue& queue, const std::shared_ptr<const Sequence>& sequence);

  std::mutex mutex_;  // Guards the rest.
  std::weak_ptr<Queue> lastQueue_;
  std::weak_ptr<Playback> last_;
  std::uint64_t commandsInQueue_ = 0;  // If nothing has followed it.
};

void submitLoop(Queue& queue, std::shared_ptr<const Sequence> sequence, graph::Repetition repetition,
                std::uint64_t iterations, runtime::WaitList waits, cl_event* event);

// Of an event from submitLoop. They throw driver::Error for any other.
LoopProgress& progressOf(cl_event loop);
cl_uint stateOf(cl_event loop);

}  // namespace reprise::capture
