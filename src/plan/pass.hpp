// Lets the next commands of a loop take the way of the last ones, without the planner's lock and counts, which would
// cost as much as all the rest. Threads may race for it: that only makes it last a little more or less.
#pragma once

#include <array>
#include <atomic>

#include "graph/node.hpp"

namespace reprise::plan {

class Pass {
 public:
  [[nodiscard]] bool isOpen() const { return left_.load(std::memory_order_relaxed) != 0; }

  // Each of these two uses up one command.
  bool admitsAny() {
    const auto left = left_.load(std::memory_order_relaxed);
    if (left != 0) left_.store(left - 1, std::memory_order_relaxed);
    return left != 0;
  }
  bool admits(graph::FunctionId function) {
    return isOpen() && slotOf(function).load(std::memory_order_relaxed) == function && admitsAny();
  }

  // The caller of these two has the planner's lock.
  void grant(graph::FunctionId function) {
    if (!isOpen()) {
      for (auto& slot : functions_) slot.store(0, std::memory_order_relaxed);
      left_.store(kCommands, std::memory_order_relaxed);
      isGranted_ = true;
    }
    slotOf(function).store(function, std::memory_order_relaxed);
  }
  // Returns how many commands it has admitted.
  std::uint32_t revoke() {
    const auto used = isGranted_ ? kCommands - left_.load(std::memory_order_relaxed) : 0;
    left_.store(0, std::memory_order_relaxed);
    isGranted_ = false;
    return used;
  }

 private:
  static constexpr std::uint32_t kCommands = 256;

  std::atomic<graph::FunctionId>& slotOf(graph::FunctionId function) {
    return functions_[function % functions_.size()];
  }

  std::atomic<std::uint32_t> left_ = 0;
  bool isGranted_ = false;
  std::array<std::atomic<graph::FunctionId>, 128> functions_{};
};

}  // namespace reprise::plan
