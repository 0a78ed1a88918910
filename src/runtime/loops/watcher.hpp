// Finds the loops in one queue's launches. A loop is a set of kernels that recur: their order, sizes and arguments
// are data.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/kernels/arguments.hpp"

namespace reprise::runtime {

class Loop;

class LoopWatcher {
 public:
  // This thread has waited for an event, which breaks the run of whatever it launches next.
  static void noteWait() { threadHasWaited = true; }

  // The application's calls. Threads may lose each other's counts, which are only estimates.
  // Returns whether the launch follows such a wait.
  bool countLaunch() {
    const bool waited = threadHasWaited;
    if (waited) {
      threadHasWaited = false;
      noteBreak();
    }
    run_.store(run_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    return waited;
  }
  void noteBreak() {
    const auto run = run_.load(std::memory_order_relaxed);
    if (run == 0) return;
    lastRun_.store(run, std::memory_order_relaxed);
    run_.store(0, std::memory_order_relaxed);
  }

  // How many launches the application makes in a row.
  [[nodiscard]] std::uint64_t runLength() const {
    return std::max(run_.load(std::memory_order_relaxed), lastRun_.load(std::memory_order_relaxed));
  }
  // Holding back shorter runs costs the application more overlap with the device than fusing them can save.
  [[nodiscard]] bool runsAreLong() const { return runLength() >= kShortestHeldRun; }

  // A launch has gone to the driver by itself.
  void noteUnfused(const LaunchView& launch);
  // Whether holding back a launch of the routine is likely to pay.
  [[nodiscard]] bool wants(const Routine& routine);
  // Null if the routine is in no loop.
  [[nodiscard]] std::shared_ptr<Loop> loopOf(const Routine* routine);
  // Routines keep their context alive.
  void forgetAll();

 private:
  static constexpr std::uint64_t kShortestHeldRun = 32;

  struct Seen {
    std::shared_ptr<Routine> routine;
    std::uint32_t launches = 0;
  };

  [[nodiscard]] const std::shared_ptr<Loop>* find(const Routine* routine) const;
  void endWindow();

  static inline thread_local bool threadHasWaited = false;
  std::atomic<std::uint64_t> run_ = 0;  // Launches since the last command of another kind, or wait.
  std::atomic<std::uint64_t> lastRun_ = 0;

  std::mutex mutex_;
  std::vector<Seen> window_;
  std::uint32_t launches_ = 0;
  std::uint64_t items_ = 0;
  std::uint64_t longestRun_ = 0;
  std::vector<std::shared_ptr<Loop>> loops_;  // The latest first.
  // The latest routines, with the launches that the driver has accepted, outlive short-lived kernels.
  std::array<std::shared_ptr<Routine>, 64> kept_;
  std::size_t nextKept_ = 0;
  bool forgotten_ = false;
};

}  // namespace reprise::runtime
