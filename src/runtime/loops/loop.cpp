#include "runtime/loops/loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "runtime/threads.hpp"
#include "support/log.hpp"
#include "support/observe.hpp"
#include "support/text.hpp"

namespace reprise::runtime {
namespace {

constexpr std::size_t kTrialLaunches = 128;
constexpr std::uint32_t kSamples = 3;
// A launch that takes this long has little to gain.
constexpr double kHeavyNanoseconds = 100e3;
// The events of a fused run end together.
constexpr double kRunNanoseconds = 10e6;
// Unheld launches overlap with the application, which timed ones cannot show.
constexpr double kLeastGain = 1.1;
constexpr std::uint32_t kMostInterruptions = 256;

std::string leftOut(const Fusion& fusion, const LaunchView& launch) {
  return fmt::format("kernel '{}' is left out: {}", launch.routine->name(), fusion.whyNot(launch));
}

}  // namespace

Loop::Scale Loop::scaleOf(std::uint64_t itemsPerLaunch, std::uint64_t launchesPerRun) {
  const Scale length = launchesPerRun < 16 ? 0 : launchesPerRun < 64 ? 1 : 2;
  return std::bit_width(itemsPerLaunch >> 10) / 2 * 3 + length;
}

Loop::Loop(Routines routines) : routines_(std::move(routines)) {
  std::vector<std::string> names;
  for (const auto& routine : routines_) names.push_back(routine->name());
  std::ranges::sort(names);
  name_ = join(names, ", ");
  observe::noteFusedLoop(name_, 0);
}

Loop::Choice Loop::chooseLocked(const Record& record) const {
  const auto& [unfused, fused, untilRetrial, retrials] = record;
  if (abandoned_) return {};
  const bool heavy = unfused.perLaunch > kHeavyNanoseconds;
  // The events of a trial end together too, so it is short while the launches may be long.
  if (unfused.samples == 0 || (heavy && (unfused.samples < kSamples || untilRetrial == 0))) {
    return {Way::TimedUnfused, kShortestRun};
  }
  if (heavy) return {};
  if (fusion() == nullptr) return {};
  if (fused.samples == 0) return {Way::Fused, kTrialLaunches};
  const bool wins = fused.perLaunch * kLeastGain < unfused.perLaunch;
  if (!wins) return fused.samples < kSamples || untilRetrial == 0 ? Choice{Way::Fused, kTrialLaunches} : Choice{};
  // No disturbance explains a large gain.
  const bool close = fused.perLaunch * 4 > unfused.perLaunch;
  if (unfused.samples == 1 || (close && (unfused.samples < kSamples || untilRetrial == 0)))
    return {Way::TimedUnfused, kTrialLaunches};
  return {Way::Fused, std::max(kTrialLaunches, static_cast<std::size_t>(kRunNanoseconds / fused.perLaunch))};
}

void Loop::reconsider() { wanted_ = chooseLocked(records_[usual_]).way != Way::Unfused; }

Loop::Choice Loop::choose(Scale scale, Scale usual) {
  const std::lock_guard lock(mutex_);
  usual_ = usual;
  reconsider();
  return chooseLocked(records_[scale]);
}

void Loop::noteUnfused(Scale scale, std::size_t launches) {
  const std::lock_guard lock(mutex_);
  auto& record = records_[scale];
  record.untilRetrial -= std::min<std::uint64_t>(record.untilRetrial, launches);
  usual_ = scale;
  reconsider();
}

void Loop::noteTime(Scale scale, Way way, std::size_t launches, double nanoseconds) {
  const std::lock_guard lock(mutex_);
  auto& record = records_[scale];
  const bool wasWinning = record.fused.perLaunch * kLeastGain < record.unfused.perLaunch;
  if (record.untilRetrial == 0 && (way != Way::Fused || !wasWinning)) {
    record.untilRetrial = std::uint64_t{1} << std::min<std::uint64_t>(13 + ++record.retrials, 20);
  }
  record.untilRetrial -= std::min<std::uint64_t>(record.untilRetrial, launches);

  // Disturbances only ever add time, so good news counts at once and bad news by degrees.
  auto& timing = way == Way::Fused ? record.fused : record.unfused;
  const double perLaunch = std::max(nanoseconds / static_cast<double>(launches), 1.0);
  timing.perLaunch = timing.samples++ == 0 ? perLaunch : std::min(perLaunch, timing.perLaunch * 1.5);
  if (logs(LogLevel::Debug)) {
    log(LogLevel::Debug, fmt::format("loop of {}: {} launches {} at {:.3f} us each", name_, launches,
                                     way == Way::Fused ? "fused" : "unfused", perLaunch / 1000));
  }
  if (way == Way::Fused) {
    interruptions_ = 0;
    observe::noteFusedLoop(name_, launches);
    if (said_.insert("").second) log(LogLevel::Info, fmt::format("the loop of {} is fused", name_));
  }

  reconsider();
  if (record.unfused.perLaunch > kHeavyNanoseconds) {
    if (record.unfused.samples >= kSamples) explainLocked("its launches are long enough to hide their cost");
  } else if (!std::exchange(compileRequested_, true)) {
    compileInBackground([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->compile();
    });
  } else if (!wanted_ && record.fused.samples != 0) {
    explainLocked("fusion measured no faster");
  }
}

void Loop::compile() {
  auto fusion = Fusion::of(routines_);
  const std::lock_guard lock(mutex_);
  compiled_ = std::move(fusion);
  abandoned_ = compiled_->isEmpty();
  const executor::Range sized{.group = {1, 1, 1}};
  for (const auto& routine : routines_) {
    const LaunchView launch{routine.get(), &sized, {}, nullptr, {}};
    if (!compiled_->entryFor(launch)) explainLocked(leftOut(*compiled_, launch));
  }
  fusion_.store(compiled_.get(), std::memory_order_release);
  reconsider();
}

void Loop::explainLocked(const std::string& reason) {
  if (!said_.insert(reason).second) return;
  log(LogLevel::Info, fmt::format("the loop of {} runs unfused: {}", name_, reason));
  observe::noteUnfusedLoop(name_, reason);
}

void Loop::leaveOut(const LaunchView& launch) {
  const std::lock_guard lock(mutex_);
  if (abandoned_) return;
  explainLocked(leftOut(*compiled_, launch));
  abandoned_ = ++interruptions_ >= kMostInterruptions;
  if (abandoned_) wanted_ = false;
}

void Loop::abandon(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  abandoned_ = true;
  wanted_ = false;
  explainLocked(reason);
}

}  // namespace reprise::runtime
