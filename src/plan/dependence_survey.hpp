// When to look for launches of a loop that could be merged or overlapped. That costs about as much as holding them back
// does, so a loop gets a few surveys at first, and later one now and then.
#pragma once

#include <atomic>
#include <cstdint>

namespace reprise::plan {

// Any thread may use it. Threads may lose each other's counts, which are only estimates.
class DependenceSurvey {
 public:
  // Whether the loop has run for long enough, and its launches still cost enough, to gain from either.
  void setWorthwhile(bool isWorthwhile) { isWorthwhile_.store(isWorthwhile, std::memory_order_relaxed); }
  [[nodiscard]] bool isWorthwhile() const { return isWorthwhile_.load(std::memory_order_relaxed); }
  // Whether runs should be held back for the first surveys' sake.
  [[nodiscard]] bool isUnderWay() const { return isWorthwhile() && runs_ < kFirstSurveys; }
  // Call for each run that could be surveyed.
  bool isDue() {
    if (!isWorthwhile()) return false;
    const auto run = runs_++;
    return run < kFirstSurveys || run % kRunsPerSurvey == 0;
  }

  // What the latest survey has found.
  void noteFindings(bool mayMerge, bool mayOverlap) { mayMerge_ = mayMerge, mayOverlap_ = mayOverlap, isDone_ = true; }
  void expectOverlap() { mayOverlap_ = true; }
  [[nodiscard]] bool foundNothingToMerge() const { return isDone_ && !mayMerge_; }
  [[nodiscard]] bool foundNothingToOverlap() const { return isDone_ && !mayOverlap_; }
  [[nodiscard]] bool mayOverlap() const { return mayOverlap_; }

  // A loop that waits after a few long launches, some of which are element-wise.
  void beginMergingShortRuns() { mergesShortRuns_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool mergesShortRuns() const { return mergesShortRuns_.load(std::memory_order_relaxed); }

 private:
  static constexpr std::uint64_t kFirstSurveys = 8;
  static constexpr std::uint64_t kRunsPerSurvey = 32;

  std::atomic<bool> isWorthwhile_ = false;
  std::atomic<std::uint64_t> runs_ = 0;
  std::atomic<bool> isDone_ = false;
  std::atomic<bool> mayMerge_ = false;
  std::atomic<bool> mayOverlap_ = false;
  std::atomic<bool> mergesShortRuns_ = false;
};

}  // namespace reprise::plan
