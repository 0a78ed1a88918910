// A loop that waits often: which way each period takes.
#include <algorithm>

#include "plan/loop.hpp"

namespace reprise::plan {
namespace {

// Watching a command costs some tenths of a microsecond, and resting puts off merging.
constexpr double kHeavyForWatchingNanoseconds = 30e3;

}  // namespace

std::shared_ptr<const backend::live::Live> Loop::chooseForPeriod() {
  auto live = backends_->ready().live;
  if (settings().fuse == Fuse::Always) return live;
  const std::lock_guard lock(mutex_);
  return waiting_.choose(Ways().set(Live, live != nullptr)).way == Live ? live : nullptr;
}

bool Loop::mayRest(bool hasRunsToMerge) {
  // A remembered kernel is only loading, and a short program needs it at once.
  if (settings().fuse == Fuse::Always || (isRemembered_ && backends_->isCompiling())) return false;
  const auto offered = Ways().set(Live, backends_->ready().live != nullptr);
  const std::lock_guard lock(mutex_);
  return waiting_.driverIsWithin(hasRunsToMerge ? kHeavyForWatchingNanoseconds : kHeavyNanoseconds) &&
         !waiting_.choose(offered).isTrial;
}

void Loop::noteLiveLaunch() { liveLaunches_.fetch_add(1, std::memory_order_relaxed); }

void Loop::considerShortRuns(double nanoseconds) {
  if (dependences_.mergesShortRuns() || !backends_->isPossible(Merged)) return;
  std::unique_lock lock(mutex_);
  if (std::max(waiting_.cost(Driver), static_cast<double>(history_.known().costs.driver)) <=
      kHeavyForInliningNanoseconds)
    return;
  // A command's time may also be the host's, and then the live kernel has more to offer.
  const auto ready = backends_->ready();
  if (!liveHasLost_ && waiting_.cost(Driver) <= kHeavyNanoseconds && admission_.allowsLiveKernel() &&
      !(ready.live && ready.live->program->hasRefusedLongLaunch))
    return;
  shortRunNanoseconds_ += nanoseconds;
  if (shortRunNanoseconds_ < kHotAndHeavyNanoseconds && !history_.untried()[Merged]) return;
  mayMergeShortRuns_ = true;
  if (ready.merged) waiting_.prefer(Driver), dependences_.beginMergingShortRuns();
  rememberIfChanged();
  lock.unlock();
  backends_->request(Merged);
}

bool Loop::isLosing(std::uint64_t commands, double nanoseconds) {
  const std::lock_guard lock(mutex_);
  return waiting_.cost(Driver) != 0 && nanoseconds > 2 * waiting_.cost(Driver) * static_cast<double>(commands);
}

void Loop::notePeriod(Way way, std::uint64_t commands, double nanoseconds) {
  std::unique_lock lock(mutex_);
  const auto launches = way == Live ? liveLaunches_.exchange(0) : commands;
  logTime(way, commands, launches, nanoseconds);
  if (settings().fuse != Fuse::Always) waiting_.note(way, commands, nanoseconds);
  if (way != Driver) {
    // A period may hold a pause of the application's, which the tuner's estimate does not.
    const bool isRemembered = waiting_.cost(Driver) == 0;
    const auto driverCost = isRemembered ? static_cast<double>(history_.known().costs.driver) : waiting_.cost(Driver);
    record_.noteFused(kWayNames[way], launches, commands, {driverCost, waiting_.cost(way), isRemembered});
  }
  if (settings().fuse == Fuse::Always) return;
  if (const auto verdict = waiting_.verdict()) liveHasLost_ = verdict == Driver;
  judge(waiting_, kHeavyNanoseconds);
  admission_.notePeriod(commands, nanoseconds);
  const bool isWorthCompiling =
      waiting_.driverIsWithin(kHeavyNanoseconds) && !waiting_.isQuiet() && admission_.allowsLiveKernel();
  const PeriodCosts costs{static_cast<std::uint64_t>(waiting_.cost(Driver)), 0};
  lock.unlock();
  if (isWorthCompiling) backends_->request(Live, costs);
}

void Loop::noteUntimedPeriod(std::uint64_t commands, double nanoseconds) {
  // This may have been the program's only run. Any request has the next process start where this one has got to.
  if (admission_.notePeriod(commands, nanoseconds) && backends_->requested().none()) backends_->request(Merged);
  const auto launches = liveLaunches_.exchange(0);
  if (launches == 0) return;
  const std::lock_guard lock(mutex_);
  logTime(Live, commands, launches, nanoseconds);
  record_.noteFused(kWayNames[Live], launches, commands, {});
}

}  // namespace reprise::plan
