// While the device keeps up with a long run, a backlog only adds a second thread's costs, so the commands go straight
// to the live kernel. This says when to try that.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace reprise::capture {

// Any thread may use it. Threads may lose each other's counts, which are only estimates.
class Shortcut {
 public:
  // How many commands the device may be behind.
  static constexpr std::uint64_t kLongestLag = 32;

  // Call for each command that would go into the backlog.
  bool isOpen() {
    const auto left = closedFor_.load(std::memory_order_relaxed);
    if (left != 0) closedFor_.store(left - 1, std::memory_order_relaxed);
    return left == 0;
  }
  // Nothing was lost by looking.
  void postpone() { closedFor_.store(kShortestPause, std::memory_order_relaxed); }
  // Each failure may have cost a stop of the live kernel, so the pause doubles.
  void noteFailure() {
    const auto pause = std::clamp(2 * pause_.load(std::memory_order_relaxed), kShortestPause, kLongestPause);
    pause_.store(pause, std::memory_order_relaxed);
    closedFor_.store(pause, std::memory_order_relaxed);
  }
  void noteSuccess() {
    const auto pause = pause_.load(std::memory_order_relaxed);
    if (pause != 0) pause_.store(pause - 1, std::memory_order_relaxed);
  }

 private:
  static constexpr std::uint32_t kShortestPause = 128;
  static constexpr std::uint32_t kLongestPause = 1 << 16;

  std::atomic<std::uint32_t> closedFor_ = 0;  // Commands.
  std::atomic<std::uint32_t> pause_ = 0;
};

}  // namespace reprise::capture
