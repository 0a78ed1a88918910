#pragma once

#include "backend/live/ring.hpp"
#include "runtime/context.hpp"

namespace reprise::backend::live {

class Ring::Access {
 public:
  explicit Access(Ring& ring) : context_(ring.context_.get()), lock_(ring.mutex_) {}
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  // The last event may take the ring with it.
  ~Access() {
    lock_.unlock();
    if (!error.empty()) runtime::reportError(context_, error);
    for (const auto& command : ended) {
      if (auto* const event = command.event.own()) event->notify();
    }
  }

  std::vector<Command> ended;
  std::vector<std::shared_ptr<void>> released;
  std::string error;

 private:
  cl_context context_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace reprise::backend::live
