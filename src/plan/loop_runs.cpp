// A loop's held-back runs: which backends they earn, and which gets each.
#include <algorithm>
#include <bit>

#include "plan/loop.hpp"

namespace reprise::plan {
namespace {

// Behind others on a device that hides launches, one that takes this long has less to gain than the tuner's margin.
constexpr double kHeavyIfHiddenNanoseconds = 20e3;
// The slower compilations are for a loop that has run for this long.
constexpr double kHotNanoseconds = 15e6;
// A merged or overlapped launch still costs the host about half of this.
constexpr double kLightestSurveyedNanoseconds = 500;
// What a short run pays for being held back, and its own time does not show.
constexpr double kHandOverNanoseconds = 40e3;
constexpr std::uint64_t kShortRunCommands = 32;
// The events of a fused run may end together.
constexpr double kRunNanoseconds = 10e6;
constexpr double kTrialNanoseconds = 1e6;
constexpr std::uint64_t kTrialCommands = 128;
constexpr std::uint64_t kFirstTrialCommands = 8;
constexpr std::uint64_t kRarestRetiming = 1U << 20;
// The commands in a typical short, medium and long run, and the most by which one scale can lead.
constexpr std::array kVotesByLength{8, 32, 256};
constexpr std::int32_t kMostVotes = 512;
constexpr std::uint32_t kMostInterruptions = 256;
// Holding back such a loop only costs, and goes on until the application's next wait.
constexpr std::uint64_t kInterruptedBackOff = 16;

}  // namespace

Loop::Scale Loop::scaleOf(double itemsPerCommand, std::uint64_t commands) {
  const Scale length = commands < 16 ? 0 : commands < 64 ? 1 : 2;
  return std::bit_width(static_cast<std::uint64_t>(std::min(itemsPerCommand, 1e18)) >> 10) / 2 * kVotesByLength.size() +
         length;
}

double Loop::heavyInRuns() const {
  return hidesLaunches_ && !admission_.isHostBound() ? kHeavyIfHiddenNanoseconds : kHeavyNanoseconds;
}

void Loop::noteKeptUp(std::uint64_t commands, double nanoseconds) {
  if (nanoseconds > kHeavyNanoseconds * static_cast<double>(commands)) return;
  if (keptUp_.fetch_add(commands) + commands < kTrialCommands) return;
  admission_.noteHostBound();
  backends_->request(Live, {static_cast<std::uint64_t>(nanoseconds) / std::max<std::uint64_t>(commands, 1), 0, true});
}

Tuner& Loop::tunerFor(Scale scale) {
  const auto [found, isNew] = streaming_.try_emplace(scale);
  if (!isNew || streamedNanoseconds_ >= kHotNanoseconds) return found->second;
  // What an earlier process found holds for the first runs of this one.
  if (const auto& known = history_.known(); known.whenStreaming) {
    found->second.prefer(*known.whenStreaming);
  } else if (known.costs.areOfLongRun) {
    found->second.resume(static_cast<double>(known.costs.driver), Live, static_cast<double>(known.costs.live));
  }
  return found->second;
}

// The short remainder of a long run must not decide for the loop.
void Loop::noteScale(Scale scale, Ways offered) {
  const auto votes = kVotesByLength[scale % kVotesByLength.size()];
  votes_ = std::min(votes_ + (scale == scale_ ? votes : -votes), kMostVotes);
  if (votes_ <= 0) scale_ = scale, votes_ = votes;
  if (scale == scale_) offered_ = offered;
}

Tuner::Choice Loop::chooseInRuns(const Tuner& tuner, Ways offered) const {
  const bool isHopeless = hidesLaunches_ && tuner.isMeasured(Driver) && tuner.cost(Driver) > heavyInRuns() &&
                          tuner.verdict().value_or(Driver) == Driver && !tuner.isQuiet();
  return tuner.choose(isHopeless ? offered & Ways().set(Merged).set(Overlapped) : offered);
}

void Loop::reconsider() {
  const auto choice = chooseInRuns(tunerFor(scale_), offered_);
  const bool isSurveyed = dependences_.isUnderWay() && backends_->haveArrived() && !backends_->isCompiling();
  const bool mayPay = (choice.way != Driver || choice.isTrial || isSurveyed) && interruptions_ < kMostInterruptions;
  wantsBacklog_ = mayPay || untimed_ >= retimeAt_ || settings().fuse == Fuse::Always;
}

// They are compiled one after another, so the quickest come first: the live kernel, and the interpreter last.
bool Loop::requestBackends() {
  bool isWorthIt = true, isWorthInterpreting = true, isWorthInlining = true;
  bool isWorthSurveying = settings().backend == Backend::Merged || settings().backend == Backend::Overlapped;
  if (settings().fuse != Fuse::Always) {
    const std::lock_guard lock(mutex_);
    const auto& tuner = tunerFor(scale_);
    const double measured = tuner.cost(chooseInRuns(tuner, offered_).way);
    const double cost = measured != 0 ? measured : static_cast<double>(history_.known().streamingCost);
    isWorthIt = tuner.driverIsWithin(heavyInRuns()) && !tuner.isQuiet();
    const bool isHot = isWorthIt && streamedNanoseconds_ >= kHotNanoseconds;
    const bool isShort = cost <= kHeavyForInliningNanoseconds;
    isWorthInlining = ((isHot || (history_.untried()[Compiled] && cost != 0)) && isShort) ||
                      history_.known().whenStreaming == Compiled;
    const double spent = streamedNanoseconds_ + shortRunNanoseconds_;
    const bool isUnsurveyed = history_.untried()[Merged] || history_.untried()[Overlapped];
    isWorthSurveying =
        (cost >= kLightestSurveyedNanoseconds && (isHot || isUnsurveyed || spent >= kHotAndHeavyNanoseconds)) ||
        history_.known().whenStreaming == Merged;
    if (backends_->isCompiling() || dependences_.isUnderWay() || !isHot) busyAt_ = streamedNanoseconds_;
    isWorthInterpreting = isHot && isShort && streamedNanoseconds_ >= busyAt_ + kHotNanoseconds;
  }
  dependences_.setWorthwhile(isWorthSurveying);
  const bool startsLive =
      backends_->isPossible(Live) && (settings().fuse != Fuse::Always || !backends_->isPossible(Interpreter));
  if (isWorthIt) backends_->request(startsLive ? Live : Interpreter);
  if (isWorthSurveying)
    backends_->request(backends_->isPossible(Merged) || backends_->ready().fusion ? Merged : Overlapped);
  if (isWorthInterpreting) backends_->request(Interpreter);
  return isWorthInlining;
}

double Loop::patience() {
  const std::lock_guard lock(mutex_);
  const auto& tuner = tunerFor(scale_);
  if (chooseInRuns(tuner, offered_).way != Merged && !dependences_.isUnderWay()) return 0;
  return tuner.cost(Driver) != 0 ? tuner.cost(Driver) : kHeavyForInliningNanoseconds;
}

std::chrono::nanoseconds Loop::timeOnDriver(std::uint64_t commands) {
  const std::lock_guard lock(mutex_);
  return std::chrono::nanoseconds(commands * static_cast<std::uint64_t>(tunerFor(scale_).cost(Driver)));
}

Loop::Choice Loop::chooseForRun(Scale scale, Ways offered) {
  if (settings().fuse == Fuse::Always) {
    for (const Way way : {Merged, Overlapped, Compiled, Interpreter, Live}) {
      if (offered[way]) return {way, ~std::uint64_t{0}, true};
    }
    return {Driver, kTrialCommands, false};
  }
  const std::lock_guard lock(mutex_);
  auto& tuner = tunerFor(scale);
  noteScale(scale, offered);
  interruptions_ = 0;
  if (scale == scale_ && (offered & history_.untried()).any()) tuner.wake();
  reconsider();
  const auto [way, isTrial] = chooseInRuns(tuner, offered);
  const auto commandsIn = [](double nanoseconds, double cost) {
    return cost == 0 ? kTrialCommands : std::max(kFirstTrialCommands, static_cast<std::uint64_t>(nanoseconds / cost));
  };
  if (way == Driver) {
    // The events of a trial end together too, so it is short while the launches may be long.
    const auto most = tuner.cost(Driver) == 0 ? kFirstTrialCommands : commandsIn(kRunNanoseconds, tuner.cost(Driver));
    return {Driver, std::min(most, kTrialCommands), isTrial || untimed_ >= retimeAt_ || isRecorded_};
  }
  // These two take launches of any length.
  if (way == Overlapped && isTrial) {
    return {way, std::min(kTrialCommands * 4, commandsIn(kRunNanoseconds, tuner.cost(Driver))), true};
  }
  if (way == Merged)
    return {way, std::max(kTrialCommands, isTrial ? 0 : commandsIn(kRunNanoseconds, tuner.cost(way))), true};
  // A trial is long enough to hide its start.
  if (isTrial) return {way, std::max(kTrialCommands, commandsIn(kTrialNanoseconds, tuner.cost(way))), true};
  return {way, commandsIn(kRunNanoseconds, tuner.cost(way)), true};
}

void Loop::noteRun(Scale scale, Way way, std::uint64_t commands, std::uint64_t launches, double nanoseconds) {
  const std::lock_guard lock(mutex_);
  logTime(way, commands, launches, nanoseconds);
  if (way != Driver) {
    const double measured = tunerFor(scale).cost(Driver);
    observe::Costs costs{measured != 0 ? measured : static_cast<double>(history_.known().streamingCost),
                         nanoseconds / static_cast<double>(commands), measured == 0};
    costs.savesWork = way == Merged || way == Overlapped;
    record_.noteFused(kWayNames[way], launches, commands, costs);
    if (way == Merged || way == Overlapped) (way == Merged ? record_.merged : record_.overlapped).add(launches);
  }
  if (settings().fuse == Fuse::Always) return;
  streamedNanoseconds_ += nanoseconds;
  if (way == Driver && std::exchange(untimed_, 0) >= retimeAt_) retimeAt_ = std::min(2 * retimeAt_, kRarestRetiming);
  auto& tuner = tunerFor(scale);
  const bool isShort = way == Merged && commands < kShortRunCommands && !isRecorded_;
  tuner.note(way, commands, nanoseconds + (isShort ? kHandOverNanoseconds : 0));
  reconsider();
  if (scale == scale_) judge(tuner, heavyInRuns());
}

void Loop::noteUntimed(std::uint64_t commands) {
  if (settings().fuse == Fuse::Always) return;
  {
    const std::lock_guard lock(mutex_);
    auto& tuner = tunerFor(scale_);
    tuner.noteUntimed(commands);
    streamedNanoseconds_ += static_cast<double>(commands) * tuner.cost(Driver);
    untimed_ += commands;
    // A backend that has arrived since the last run is yet to be offered one.
    if (!wantsBacklog_) reconsider();
  }
  requestBackends();
}

void Loop::noteInterruption() {
  const std::lock_guard lock(mutex_);
  if (++interruptions_ % kMostInterruptions != 0) return;
  record_.noteObstacle({observe::Gain::Fusing, "", "commands that cannot be fused keep interrupting it"});
  untimed_ = 0;
  retimeAt_ = std::min(kInterruptedBackOff * retimeAt_, kRarestRetiming);
  reconsider();
}

void Loop::noteShortRuns() {
  if (backends_->isPossible(Live) || !backends_->isPossible(Interpreter) || hasShortRuns_.exchange(true)) return;
  record_.noteObstacle({observe::Gain::Fusing, "", "it waits or transfers often, and cannot use the live backend"});
}

}  // namespace reprise::plan
