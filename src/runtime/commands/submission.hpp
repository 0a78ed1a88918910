// Puts command buffers into the application's queues.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "runtime/commands/repetition.hpp"
#include "runtime/commands/sequence.hpp"
#include "runtime/queues/queue.hpp"

namespace reprise::runtime::commands {

// Enqueues one command buffer. Calls with nothing between them become one loop, which grows until it starts.
class Submitter {
 public:
  void submit(Queue& queue, std::shared_ptr<const Sequence> sequence, WaitList waits, cl_event* event);

 private:
  using Count = std::atomic<std::uint64_t>;  // 0 once the loop has started.
  struct Tail {
    std::weak_ptr<Queue> queue;
    std::weak_ptr<const Sequence> sequence;
    std::uint64_t commandsInQueue = 0;
    std::shared_ptr<Count> iterations;
  };
  bool extendTail(Queue& queue, const std::shared_ptr<const Sequence>& sequence);

  std::mutex mutex_;
  Tail tail_;
};

void submitLoop(Queue& queue, std::shared_ptr<const Sequence> sequence, Repetition repetition, WaitList waits,
                cl_event* event);

// Of an event from submitLoop. They throw driver::Error for any other.
Progress& progressOf(cl_event loop);
cl_uint stateOf(cl_event loop);

}  // namespace reprise::runtime::commands
