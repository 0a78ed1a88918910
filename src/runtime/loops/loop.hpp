// Kernels that a queue launches again and again, and which way of running them has measured faster.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "runtime/loops/fusion.hpp"

namespace reprise::runtime {

// Fewer consecutive launches than this never repay a run of the executor.
constexpr std::size_t kShortestRun = 8;

class Loop : public std::enable_shared_from_this<Loop> {
 public:
  // Times are kept apart for launches of different sizes, and for runs of different lengths.
  using Scale = std::uint32_t;
  static Scale scaleOf(std::uint64_t itemsPerLaunch, std::uint64_t launchesPerRun);

  enum class Way : std::uint8_t { Unfused, TimedUnfused, Fused };
  struct Choice {
    Way way = Way::Unfused;
    std::size_t mostLaunches = 0;
  };

  explicit Loop(Routines routines);

  [[nodiscard]] bool contains(const Routine* routine) const {
    for (const auto& member : routines_) {
      if (member.get() == routine) return true;
    }
    return false;
  }
  // Null until it has been compiled.
  [[nodiscard]] const Fusion* fusion() const { return fusion_.load(std::memory_order_acquire); }
  // Whether launches like the latest ones should be held back.
  [[nodiscard]] bool isWanted() const { return wanted_.load(std::memory_order_relaxed); }

  // For some launches at hand, of runs that the application makes at the scale `usual`.
  Choice choose(Scale scale, Scale usual);
  void noteTime(Scale scale, Way way, std::size_t launches, double nanoseconds);
  // So many launches have gone by without being timed.
  void noteUnfused(Scale scale, std::size_t launches);
  // The launch interrupts a run before it is long enough to fuse.
  void leaveOut(const LaunchView& launch);
  void abandon(const std::string& reason);

 private:
  struct Timing {
    std::uint32_t samples = 0;
    double perLaunch = 0;
  };
  struct Record {
    Timing unfused;
    Timing fused;
    // The slower way is tried again after so many launches, and ever more rarely.
    std::uint64_t untilRetrial = 1U << 12;
    std::uint64_t retrials = 0;
  };

  [[nodiscard]] Choice chooseLocked(const Record& record) const;
  void reconsider();
  void compile();
  void explainLocked(const std::string& reason);

  const Routines routines_;
  std::string name_;
  std::atomic<const Fusion*> fusion_ = nullptr;
  std::atomic<bool> wanted_ = true;

  std::mutex mutex_;
  std::shared_ptr<const Fusion> compiled_;
  bool compileRequested_ = false;
  bool abandoned_ = false;
  std::uint32_t interruptions_ = 0;  // Since the last fused run.
  std::map<Scale, Record> records_;
  Scale usual_ = 0;
  std::set<std::string> said_;
};

}  // namespace reprise::runtime
