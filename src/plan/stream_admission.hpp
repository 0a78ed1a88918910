// When a loop's long runs are first held back. The hand-over and the trials that follow cost up to a few milliseconds,
// which must be a small share of the loop's time, or likely to be repaid. It calls nothing, and has no clock.
#pragma once

#include <atomic>

namespace reprise::plan {

// Any thread may use it. Threads may lose each other's times, which only puts the admission off.
class StreamAdmission {
 public:
  [[nodiscard]] bool isAdmitted() const { return isAdmitted_.load(std::memory_order_relaxed); }
  void admit() { isAdmitted_.store(true, std::memory_order_relaxed); }

  // The device ends the launches as fast as the host makes them, so their overhead is all that the loop costs.
  void noteHostBound() { isHostBound_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool isHostBound() const { return isHostBound_.load(std::memory_order_relaxed); }

  // For a period that is under way, with its time so far, and for one that has ended. Each returns whether this admits
  // the loop.
  bool noteProgress(double nanoseconds) {
    const double due = isHostBound() ? kBeforeHandOverNanoseconds : kBeforeTrialsNanoseconds;
    return ended_.load(std::memory_order_relaxed) + nanoseconds >= due && !isAdmitted_.exchange(true);
  }
  bool notePeriod(double nanoseconds) {
    ended_.store(ended_.load(std::memory_order_relaxed) + nanoseconds, std::memory_order_relaxed);
    return noteProgress(0);
  }

 private:
  // A host-bound loop wins its trials, and pays only for the hand-over.
  static constexpr double kBeforeHandOverNanoseconds = 25e6;
  static constexpr double kBeforeTrialsNanoseconds = 100e6;

  std::atomic<bool> isAdmitted_ = false;
  std::atomic<bool> isHostBound_ = false;
  std::atomic<double> ended_ = 0;
};

}  // namespace reprise::plan
