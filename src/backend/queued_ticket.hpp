// The ticket of a backend that puts all of a run into the workspace's queue at once.
#pragma once

#include <deque>

#include "backend/backend.hpp"
#include "driver/calls.hpp"
#include "driver/completion.hpp"

namespace reprise::backend {

// Waits for the queue.
inline bool readFlag(cl_command_queue queue, const graph::Repetition& repetition) {
  cl_uint word = 0;
  if (repetition.flag.handle == nullptr) return false;
  driver::download(queue, repetition.flag.handle, repetition.flagOffset, std::as_writable_bytes(std::span(&word, 1)));
  return word != 0;
}

class QueuedTicket : public Ticket {
 public:
  QueuedTicket(const graph::Run& run, cl_command_queue queue) : repetition_(run.repetition), queue_(queue) {}

  // The run's first so many commands have ended once the queue has come this far. `last` may be null.
  void mark(std::uint64_t commands, driver::Event last = {}) {
    marks_.push_back({accepted_ = commands, driver::Completion(queue_, std::move(last))});
  }

  bool advance(bool mayBlock) override {
    for (; !marks_.empty(); marks_.pop_front(), mayBlock = false) {
      const cl_int status = marks_.front().completion.status(mayBlock);
      if (status > CL_COMPLETE) return false;
      driver::check(status, "A command on the device");
      progress.ended = marks_.front().commands;
    }
    progress.flagIsSet = repetition_ != nullptr && readFlag(queue_, *repetition_);
    return true;
  }

  [[nodiscard]] std::optional<std::uint64_t> accepted() const override { return accepted_; }

 private:
  struct Mark {
    std::uint64_t commands;
    driver::Completion completion;
  };

  const graph::Repetition* repetition_;
  cl_command_queue queue_;
  std::deque<Mark> marks_;
  std::uint64_t accepted_ = 0;
};

}  // namespace reprise::backend
