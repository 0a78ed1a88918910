#include "plan/tuner.hpp"

#include <algorithm>
#include <limits>
#include <span>

namespace reprise::plan {
namespace {

constexpr std::array kTrialOrder{Driver, Compiled, Merged, Overlapped, Live, Interpreter, Staged};
// A first sample includes warming up.
constexpr std::uint64_t kFewestSamples = 2;
// A backend that is within this factor of the best gets a third.
constexpr double kClose = 3;
// One that beats an earlier process's time on the driver by this factor need not wait for a new one.
constexpr double kClearWin = 1.5;
// The best stays until another beats it by this much. A fused backend must beat the driver by as much again, since the
// driver's launches overlap with the application in ways that a sample cannot show.
constexpr double kMargin = 1.05;
// A backend that has lost is tried again after this many times what its trial cost, and ever more rarely.
constexpr double kTimePerTrial = 32;
// Where the driver is the best, nothing has been saved that could pay for it. This holds from the third loss on: the
// first two may both have been disturbed.
constexpr double kTimePerTrialOnDriver = 256;
constexpr std::uint32_t kMostDoublings = 5;
constexpr double kSwitchNanoseconds = 30e3;
constexpr std::uint32_t kMostEncores = 3;
// A long-standing best that is beaten may only have been disturbed, so it may lose so many trials in a row at once.
constexpr std::uint32_t kAppeals = 3;
constexpr double kQuietNanoseconds = 50e6;
// Trials that have lost before will probably lose again, with nothing saved to pay for them.
constexpr double kQuietAfterLossNanoseconds = 500e6;
// A trial costs a whole sample, however long that is.
constexpr std::uint64_t kQuietSamples = 32;
// A launch costs about this much on any driver.
constexpr double kGuessedLaunchNanoseconds = 5e3;

}  // namespace

bool Tuner::isMeasured(Way way) const { return arms_[way].samples >= kFewestSamples; }

double Tuner::score(Way way) const { return cost(way) * (way == Driver ? 1 : kMargin); }

Way Tuner::bestOf(Ways offered) const {
  if (best_ == Driver || offered[best_]) return best_;
  Way best = Driver;
  for (const Way way : kTrialOrder) {
    if (!offered[way]) continue;
    // Where some fused backend won before, another will do until that is ready.
    if (isQuiet() ? best == Driver : isMeasured(way) && score(way) < score(best)) best = way;
  }
  return best;
}

bool Tuner::needsTrial(Way way, Way best) const {
  const auto& arm = arms_[way];
  if (!isMeasured(way)) return true;
  if (way == best) return false;
  if (way == Driver && spent_ < trustsDriverCostUntil_ && kClearWin * cost(best) < arm.cost) return false;
  if (arm.appeals != 0) return true;
  return (arm.samples == kFewestSamples && arm.cost < kClose * cost(best)) || spent_ >= arm.retryAt;
}

Tuner::Choice Tuner::choose(Ways offered) const {
  const Way best = bestOf(offered);
  for (const Way way : kTrialOrder) {
    if (!isQuiet() && (way == Driver || offered[way]) && needsTrial(way, best)) return {way, true};
  }
  return {best, false};
}

void Tuner::scheduleRetry(Way way, std::uint64_t commands, double nanoseconds) {
  auto& arm = arms_[way];
  const double excess = nanoseconds - static_cast<double>(commands) * cost(best_);
  const bool isPromising = way != best_ && excess < 0 && arm.encores < kMostEncores;
  arm.encores = isPromising ? arm.encores + 1 : 0;
  if (!isPromising && arm.appeals != 0) --arm.appeals;
  // The next trial is unlikely to be disturbed as this one may have been.
  const auto known = std::span(arm.latest).first(std::min<std::size_t>(arm.samples, arm.latest.size()));
  const double least = std::ranges::min(known);
  const double price = static_cast<double>(commands) * std::max(least - cost(best_), least / 10) + kSwitchNanoseconds;
  const double pause =
      best_ == Driver && way != Driver && arm.samples > kFewestSamples ? kTimePerTrialOnDriver : kTimePerTrial;
  arm.retryAt = isPromising ? 0 : spent_ + price * pause * (1U << std::min(arm.losses, kMostDoublings));
  arm.losses = way == best_ ? 0 : arm.losses + (isPromising || arm.samples <= kFewestSamples ? 0 : 1);
}

void Tuner::note(Way way, std::uint64_t commands, double nanoseconds) {
  auto& arm = arms_[way];
  spent_ += nanoseconds;
  arm.latest[arm.samples++ % arm.latest.size()] = std::max(nanoseconds / static_cast<double>(commands), 1.0);

  // Disturbances only ever add time, so the estimate is a low one; but no single sample decides it for long.
  auto sorted = arm.latest;
  const auto count = std::min<std::uint64_t>(arm.samples, sorted.size());
  std::fill(sorted.begin() + count, sorted.end(), std::numeric_limits<double>::infinity());
  std::ranges::sort(sorted);
  arm.cost = sorted[count < sorted.size() - 1 ? 0 : 1];
  scheduleRetry(way, commands, nanoseconds);
  if (!isQuiet()) wake();

  for (const Way other : kTrialOrder) {
    if (!isMeasured(other) || !isMeasured(best_) || score(other) * kMargin >= score(best_)) continue;
    if (way == best_ && arm.samples > arm.latest.size()) arm.appeals = kAppeals;
    best_ = other;
  }
}

void Tuner::noteUntimed(std::uint64_t commands) {
  spent_ += static_cast<double>(commands) * (cost(Driver) != 0 ? cost(Driver) : kGuessedLaunchNanoseconds);
}

bool Tuner::isQuiet() const {
  if (spent_ < quietUntil_) return true;
  const auto samples = arms_[best_].samples;
  if (earlierDriverCost_ == 0 || best_ == Driver || samples >= kQuietSamples) return false;
  return samples <= kFewestSamples || score(best_) * kMargin < earlierDriverCost_;
}

void Tuner::prefer(Way way, double driverCost) {
  best_ = way;
  earlierDriverCost_ = driverCost;
  quietUntil_ = spent_ + (way == Driver ? kQuietAfterLossNanoseconds : kQuietNanoseconds);
}

void Tuner::resume(double driverCost, Way rival, double rivalCost) {
  if (driverCost == 0) return;
  while (!isMeasured(Driver)) note(Driver, 1, driverCost);
  trustsDriverCostUntil_ = spent_ + kQuietNanoseconds;
  if (rivalCost != 0) note(rival, 1, rivalCost);
}

std::optional<Way> Tuner::verdict() const {
  const auto measured = std::ranges::count_if(kTrialOrder, [&](Way way) { return isMeasured(way); });
  const bool isCompared = isMeasured(Driver) && measured > 1;
  return isCompared ? std::optional(best_) : std::nullopt;
}

}  // namespace reprise::plan
