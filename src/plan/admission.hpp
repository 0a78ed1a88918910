// When a loop may first cost the application time. Holding back its long runs, and trying a backend that loses, take up
// to a few milliseconds, which must be a small share of the loop's time, or likely to be repaid. It calls nothing, and
// has no clock.
#pragma once

#include <atomic>
#include <cstdint>

namespace reprise::plan {

// Any thread may use it. Threads may lose each other's counts, which only puts the admission off.
class Admission {
 public:
  [[nodiscard]] bool isAdmitted() const { return isAdmitted_.load(std::memory_order_relaxed); }
  void admit() { isAdmitted_.store(true, std::memory_order_relaxed); }

  // The device ends a long run's launches as fast as the host makes them, so their overhead is all that it costs.
  void noteHostBound() { isHostBound_.store(true, std::memory_order_relaxed); }
  // For each launch that it holds back, the layer would have to ask the driver for its times. Only a fused backend can
  // make up for that, so time alone admits such a loop no more.
  void noteProfiled() { isProfiled_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool isHostBound() const { return isHostBound_.load(std::memory_order_relaxed); }

  // For a period that is under way, with its time so far, and for one that has ended. Each returns whether this admits
  // the loop.
  bool noteProgress(double nanoseconds) {
    const double due = isHostBound() ? kBeforeHandOverNanoseconds : kBeforeTrialsNanoseconds;
    if (isAdmitted() || (isHostBound() && isProfiled_)) return false;
    return nanoseconds_ + nanoseconds >= due && !isAdmitted_.exchange(true);
  }
  bool notePeriod(std::uint64_t commands, double nanoseconds) {
    if (isAdmitted()) return false;
    commands_ += commands;
    nanoseconds_ = nanoseconds_ + nanoseconds;
    return noteProgress(0);
  }

  // For a loop that waits often. By the mean, since one whose launches shrink ends with light ones.
  [[nodiscard]] bool allowsLiveKernel() const {
    return isAdmitted() || nanoseconds_ <= kPromisingNanoseconds * static_cast<double>(commands_);
  }

 private:
  // A host-bound loop wins its trials, and pays only for the hand-over.
  static constexpr double kBeforeHandOverNanoseconds = 25e6;
  static constexpr double kBeforeTrialsNanoseconds = 100e6;
  // The live kernel saves a wait about a fifth of this.
  static constexpr double kPromisingNanoseconds = 30e3;

  std::atomic<bool> isAdmitted_ = false;
  std::atomic<bool> isHostBound_ = false;
  std::atomic<bool> isProfiled_ = false;
  std::atomic<std::uint64_t> commands_ = 0;
  std::atomic<double> nanoseconds_ = 0;
};

}  // namespace reprise::plan
