#include "plan/planner.hpp"

#include <algorithm>

#include "runtime/compile_pacing.hpp"
#include "runtime/exit.hpp"
#include "support/clock.hpp"

namespace reprise::plan {
namespace {

// With more commands between two waits, a backlog's start no longer matters, and it has more backends to choose from.
constexpr std::uint64_t kLongRun = 256;
// Holding back shorter runs costs the application more overlap with the device than fusing them can save.
constexpr std::uint64_t kShortestHeldRun = 32;
// Unless the launches are long, and can be merged.
constexpr std::uint64_t kShortestMergedRun = 3;
constexpr std::uint64_t kShortestPeriod = 32;
constexpr std::uint64_t kCommandsPerLook = 128;
constexpr std::uint64_t kUntimedAtOnce = 64;
// A device keeps up if it is fewer launches behind than lie between a probe's mark and its look.
constexpr std::uint64_t kLaunchesPerProbe = 512;
constexpr std::uint64_t kLaunchesBeforeLook = 16;
// More would take too long to compile.
constexpr std::size_t kMostFunctions = 256;

}  // namespace

Planner::Planner(cl_context context, cl_device_id device)
    : resources_(std::make_shared<Resources>(context, device)),
      groupSizes_(std::make_shared<GroupSizes>()),
      isOff_(settings().fuse == Fuse::Off),
      detector_(settings().fuse == Fuse::Always) {}

const std::string& Planner::whyNoFusion() const {
  std::call_once(asked_, [&] {
    whyNoFusion_ = isOff_ ? "REPRISE_FUSE is 0" : driver::whyNoExecutor(resources_->device);
    isOff_ = !whyNoFusion_.empty();
    if (isOff_) observe::noteNoFusion(whyNoFusion_);
  });
  return whyNoFusion_;
}

void Planner::prefetchLoops(cl_device_id device) try {
  if (settings().fuse == Fuse::Off || settings().fuse == Fuse::Always) return;
  runtime::compileInBackground([device] {
    if (prefetch(loopsKey(device))) driver::executionTraits(device);
  });
} catch (const std::system_error&) {
  return;
}

void Planner::recallLoops() try {
  if (isOff_ || settings().fuse == Fuse::Always) return;
  // This also starts the thread, which a short loop could not afford.
  runtime::compileInBackground([weak = weak_from_this(), key = loopsKey(resources_->device)] {
    for (const auto& remembered : recall(key)) {
      const auto self = weak.lock();
      if (!self) return;
      auto loop = Loop::fromCache(self->resources_, remembered);
      const std::lock_guard lock(self->mutex_);
      self->recalled_.push_back(std::move(loop));
    }
  });
} catch (const std::system_error&) {
  return;  // With no thread to be had, the queue must still work.
}

const std::shared_ptr<Loop>& Planner::serving(const std::shared_ptr<Loop>& loop) {
  if (loop->predecessor && loop->backends().haveArrived()) loop->predecessor.reset();
  return loop->predecessor ? loop->predecessor : loop;
}

// A new loop takes in those that it touches, so that programs whose phases share kernels settle on one.
void Planner::findLoopOf(LoopDetector::Function& function, graph::FunctionId id) {
  const auto recalled = std::ranges::find_if(recalled_, [&](const auto& loop) { return loop->contains(id); });
  if (recalled != recalled_.end()) {
    function.loop = *recalled;
    return;
  }
  const auto recurring = detector_.loopAround(function);
  if (recurring.empty() || recurring.size() > kMostFunctions || !whyNoFusion().empty()) return;

  std::set<graph::FunctionId> ids(recurring.begin(), recurring.end());
  std::shared_ptr<Loop> predecessor;
  for (const auto member : recurring) {
    const auto& loop = detector_.find(member)->loop;
    if (!loop) continue;
    if (ids.size() + loop->functions().size() <= kMostFunctions)
      ids.insert(loop->functions().begin(), loop->functions().end());
    if (serving(loop)->backends().requested().any()) predecessor = serving(loop);
  }
  Functions functions;
  for (const auto member : ids) {
    if (const auto* known = detector_.find(member)) functions.push_back(known->kernel);
  }
  const auto loop = Loop::ofHost(resources_, std::move(functions));
  for (const auto member : loop->functions()) detector_.find(member)->loop = loop;
  if (!predecessor || settings().fuse == Fuse::Always) return;
  for (const Way way : {Live, Interpreter}) {
    if (predecessor->backends().requested()[way]) loop->backends().request(way);
  }
  if (loop->backends().requested().any()) loop->predecessor = std::move(predecessor);
}

void Planner::beginPeriod(std::shared_ptr<Loop> loop) {
  hasLoop_.store(true, std::memory_order_relaxed);
  const bool awaitsBackend = !loop->backends().haveArrived();
  auto live = loop->chooseForPeriod();
  if (!live) {
    period_.ring.reset();
  } else if (!period_.ring || period_.ring->live != live) {
    period_.ring = std::make_shared<const Route::LiveLoop>(Route::LiveLoop{loop, std::move(live)});
  }
  period_ = {std::move(loop), std::move(period_.ring), hostNanoseconds(), 0, true, awaitsBackend};
}

// A short program's only period may begin just before its remembered kernel has loaded.
void Planner::goLiveIfArrived() {
  if (!period_.awaitsBackend || !period_.loop->backends().haveArrived()) return;
  period_.awaitsBackend = false;
  if (!period_.loop->chooseForPeriod()) return;
  beginPeriod(period_.loop);
  period_.isTimed = false;
}

double Planner::timeInPeriod() const { return static_cast<double>(hostNanoseconds() - period_.began); }

// A trial that lasts until a distant wait could cost more than the loop ever gains.
void Planner::abandonPeriodIfLosing() {
  const auto elapsed = timeInPeriod();
  if (!period_.loop->isLosing(period_.commands, elapsed)) return;
  period_.loop->notePeriod(Live, period_.commands, elapsed);
  beginPeriod(period_.loop);
  period_.isTimed = period_.ring != nullptr;
}

Route Planner::route(std::unique_lock<std::mutex>& lock) {
  ++betweenWaits_.present;
  ++betweenBreaks_.present;
  if (!period_.loop || runtime::isExiting()) return {};
  if (period_.ring && period_.isTimed && (period_.commands + 1) % kCommandsPerLook == 0) abandonPeriodIfLosing();
  goLiveIfArrived();
  ++period_.commands;
  const bool always = settings().fuse == Fuse::Always;
  const bool merges = period_.loop->dependences().mergesShortRuns();
  const bool mayHoldBack = always || betweenBreaks_.longest() >= (merges ? kShortestMergedRun : kShortestHeldRun);

  if ((mayHoldBack && betweenWaits_.longest() >= kLongRun) || !period_.loop->backends().isPossible(Live)) {
    period_.isTimed = false;
  } else if (period_.ring) {
    return {Route::ToRing, period_.ring};
  } else if (always) {
    const auto loop = period_.loop;
    lock.unlock();
    loop->backends().request(Live);
    lock.lock();
    beginPeriod(loop);
    if (period_.ring) return {Route::ToRing, period_.ring};
  } else if (!period_.loop->liveHasLost() && !merges) {
    return {};
  }

  if (!mayHoldBack) return {};
  if (auto& admission = period_.loop->admission(); !admission.isAdmitted()) {
    if (admission.isHostBound() || ++untimed_ % kUntimedAtOnce == 0) admission.noteProgress(timeInPeriod());
    if (admission.isHostBound() && !admission.isAdmitted()) beginRest();
    return {};
  }
  if (period_.loop->wantsBacklog()) {
    period_.hasHeldBack = true;
    return {Route::ToBacklog, nullptr};
  }
  if (++untimed_ % kUntimedAtOnce == 0) period_.loop->noteUntimed(kUntimedAtOnce);
  return {};
}

// Only long runs are probed.
Route::Probe Planner::nextProbe() {
  const auto& admission = period_.loop->admission();
  if (period_.isTimed || admission.isAdmitted() || admission.isHostBound()) return Route::Probe::None;
  const auto turn = probed_++ % kLaunchesPerProbe;
  return turn == 0 ? Route::Probe::Mark : turn == kLaunchesBeforeLook ? Route::Probe::Look : Route::Probe::None;
}

void Planner::noteKeptUp(bool isProfiled) {
  std::unique_lock lock(mutex_);
  const auto [loop, commands, elapsed] = std::tuple(period_.loop, period_.commands, timeInPeriod());
  lock.unlock();
  if (isProfiled && loop->backends().isPossible(Live)) loop->admission().noteProfiled();
  loop->noteKeptUp(commands, elapsed);
}

Route Planner::routeLaunch(const std::shared_ptr<runtime::KernelFunction>& function) {
  if (letsPass(function->id())) return {};
  if (streaming_.admits(function->id())) return {Route::ToBacklog, nullptr};
  std::unique_lock lock(mutex_);
  endRest();
  betweenWaits_.sinceLaunch = betweenBreaks_.sinceLaunch = 0;
  auto& seen = detector_.note(function->id());
  if (!seen.kernel) seen.kernel = function, runtime::compile_pacing::noteLaunch();
  if (!seen.loop) findLoopOf(seen, function->id());
  if (!seen.loop) {
    streaming_.revoke();
    ++betweenWaits_.present;
    ++betweenBreaks_.present;
    return {};
  }
  if (const auto& loop = serving(seen.loop); loop != period_.loop) beginPeriod(loop);
  auto found = route(lock);
  const bool streams = found.kind == Route::ToBacklog && betweenBreaks_.present >= kLongRun;
  if (streams) {
    streaming_.grant(function->id());
  } else {
    streaming_.revoke();
  }
  if (found.kind == Route::ToDriver) found.probe = nextProbe();
  return found;
}

Route Planner::routeOther() {
  if (isOff_ || resting_.admitsAny()) return {};
  std::unique_lock lock(mutex_);
  return route(lock);
}

Route Planner::routeTransfer(std::size_t bytes) {
  if (isOff_ || resting_.admitsAny()) return {};
  std::unique_lock lock(mutex_);
  const bool fuses = bytes <= kLargestFusedTransfer && period_.loop && period_.loop->backends().isPossible(Live);
  auto found = route(lock);
  if (fuses || found.kind == Route::ToRing) return found;
  --betweenBreaks_.present;
  endRun();
  return {};
}

Route Planner::routeShortcut() {
  if (settings().fuse == Fuse::Always && settings().backend != Backend::Live) return {};
  const std::lock_guard lock(mutex_);
  if (!period_.loop || !period_.loop->backends().isPossible(Live)) return {};
  if (!shortcut_ || shortcut_->loop != period_.loop) {
    auto live = period_.loop->backends().ready().live;
    if (!live) return {};
    shortcut_ = std::make_shared<const Route::LiveLoop>(Route::LiveLoop{period_.loop, std::move(live)});
  }
  return {Route::ToRing, shortcut_};
}

void Planner::completeRange(const runtime::KernelTarget& target, graph::Range& range) {
  using Sight = runtime::KernelFunction::Sight;
  auto& function = *target.function;
  if (function.seesGroups == Sight::Unknown) {
    const auto loop = loopOf(function.id());
    const auto fusion = loop ? loop->backends().ready().fusion : nullptr;
    const auto* member = fusion ? fusion->find(function.id()) : nullptr;
    if (member != nullptr) function.seesGroups = member->seesGroups ? Sight::Yes : Sight::No;
  }
  if (function.seesGroups == Sight::Yes) range.group = groupSizes_->find(target, range);
}

void Planner::endRun() {
  betweenBreaks_.end();
  streaming_.revoke();
}

void Planner::beginRest() {
  endRest();
  for (const auto function : period_.loop->functions()) resting_.grant(function);
}

void Planner::endRest() { period_.commands += resting_.revoke(); }

void Planner::noteBreak() {
  if (isResting()) return;
  const std::lock_guard lock(mutex_);
  endRun();
}

void Planner::noteWait(std::uint64_t now) {
  if (isResting()) return;
  const std::lock_guard lock(mutex_);
  endRest();
  betweenWaits_.end();
  endRun();
  if (period_.ring && period_.ring->live->ring->isBroken()) {
    period_.loop->noteRefusal(Live, period_.ring->live->ring->whyBroken());
    return beginPeriod(period_.loop);
  }
  if (period_.commands < kShortestPeriod) return;
  if (betweenBreaks_.last < kShortestHeldRun) period_.loop->noteShortRuns();
  const auto elapsed = static_cast<double>(std::max(now, period_.began) - period_.began);
  period_.isTimed ? period_.loop->notePeriod(period_.ring ? Live : Driver, period_.commands, elapsed)
                  : period_.loop->noteUntimedPeriod(period_.commands, elapsed);
  const bool hasRunsToMerge = betweenBreaks_.last >= kShortestMergedRun;
  if (hasRunsToMerge) period_.loop->considerShortRuns(elapsed);
  const bool wasOnDriver = period_.isTimed && !period_.ring && !period_.hasHeldBack;
  beginPeriod(period_.loop);
  if (wasOnDriver && !period_.ring && period_.loop->mayRest(hasRunsToMerge)) beginRest();
}

std::shared_ptr<Loop> Planner::loopOf(graph::FunctionId function) {
  const std::lock_guard lock(mutex_);
  if (function <= graph::kFillFunction) return period_.loop;
  const auto* known = detector_.find(function);
  return known != nullptr && known->loop ? serving(known->loop) : nullptr;
}

std::shared_ptr<Loop> Planner::loopForCommandBuffer(Functions functions) {
  const auto idOf = [](const auto& function) { return function->id(); };
  std::ranges::sort(functions, {}, idOf);
  functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
  const std::lock_guard lock(mutex_);
  std::erase_if(recorded_, [](const auto& loop) { return loop.expired(); });
  for (const auto& weak : recorded_) {
    if (auto loop = weak.lock(); loop && std::ranges::equal(loop->functions(), functions, {}, {}, idOf)) return loop;
  }
  auto loop = Loop::ofCommandBuffer(resources_, std::move(functions));
  recorded_.push_back(loop);
  return loop;
}

}  // namespace reprise::plan
