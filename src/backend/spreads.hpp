// How many work-groups share each launch of an inlined loop: one, some or all that the device holds. Each is timed
// now and then. It calls nothing, and has no lock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace reprise::backend {

class Spreads {
 public:
  explicit Spreads(const std::vector<std::uint32_t>& candidates) {
    for (const auto members : candidates) {
      if (std::ranges::count(arms_, members, &Arm::members) == 0) arms_.push_back({members});
    }
  }

  // Those that a run should time before it goes on with the best.
  std::vector<std::uint32_t> trials() {
    std::vector<std::uint32_t> due;
    const bool isDue = runs_ < kFirstRuns || runs_ % kRunsPerTrial == 0;
    ++runs_;
    for (const auto& arm : arms_) {
      if (isDue && arms_.size() > 1) due.push_back(arm.members);
    }
    return due;
  }

  [[nodiscard]] std::uint32_t best() const { return std::ranges::min(arms_, {}, &Arm::cost).members; }

  // A disturbance only ever adds time, so a better time counts at once and a worse one by degrees.
  void note(std::uint32_t members, double cost) {
    auto& arm = *std::ranges::find(arms_, members, &Arm::members);
    arm.cost = std::min(cost, arm.cost * kSlowestRise);
    failuresInARow_ = 0;
  }
  // The device did not start so many groups at once.
  void noteFailure(std::uint32_t members) {
    std::ranges::find(arms_, members, &Arm::members)->cost = std::numeric_limits<double>::infinity();
    ++failuresInARow_;
  }
  [[nodiscard]] bool keepFailing() const { return failuresInARow_ >= kMostFailures; }

 private:
  static constexpr std::uint32_t kFirstRuns = 2;
  static constexpr std::uint32_t kRunsPerTrial = 64;
  static constexpr std::uint32_t kMostFailures = 16;
  static constexpr double kSlowestRise = 1.25;

  struct Arm {
    std::uint32_t members = 1;
    double cost = std::numeric_limits<double>::max();
  };

  std::vector<Arm> arms_;
  std::uint32_t runs_ = 0;
  std::uint32_t failuresInARow_ = 0;
};

}  // namespace reprise::backend
