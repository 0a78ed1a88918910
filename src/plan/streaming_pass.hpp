// Lets the launches of a long run go to the backlog without the planner's lock, which would cost as much as all the
// rest. Threads may race for it: that only makes it last a little more or less.
#pragma once

#include <array>
#include <atomic>

#include "graph/node.hpp"

namespace reprise::plan {

class StreamingPass {
 public:
  bool admits(graph::FunctionId function) {
    const auto left = left_.load(std::memory_order_relaxed);
    if (left == 0 || slotOf(function).load(std::memory_order_relaxed) != function) return false;
    left_.store(left - 1, std::memory_order_relaxed);
    return true;
  }

  void grant(graph::FunctionId function) {
    if (left_.load(std::memory_order_relaxed) == 0) {
      for (auto& slot : functions_) slot.store(0, std::memory_order_relaxed);
      left_.store(kLaunches, std::memory_order_relaxed);
    }
    slotOf(function).store(function, std::memory_order_relaxed);
  }

  void revoke() { left_.store(0, std::memory_order_relaxed); }

 private:
  static constexpr std::uint32_t kLaunches = 256;

  std::atomic<graph::FunctionId>& slotOf(graph::FunctionId function) {
    return functions_[function % functions_.size()];
  }

  std::atomic<std::uint32_t> left_ = 0;
  std::array<std::atomic<graph::FunctionId>, 128> functions_{};
};

}  // namespace reprise::plan
