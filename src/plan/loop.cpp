#include "plan/loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <random>

#include "driver/execution_traits.hpp"
#include "runtime/kernels/kernel.hpp"
#include "support/log.hpp"

namespace reprise::plan {
namespace {

// A launch's overhead is some microseconds, so one that takes this long has less to gain than the tuner's margin.
constexpr double kHeavyNanoseconds = 100e3;
// And one that takes this long, behind others on a device that hides launches.
constexpr double kHeavyIfHiddenNanoseconds = 20e3;
// Watching a command costs some tenths of a microsecond.
constexpr double kHeavyForWatchingNanoseconds = 30e3;
// Inlining saves about a microsecond more.
constexpr double kHeavyForInliningNanoseconds = 20e3;
// The slower compilations are for a loop that has run for this long.
constexpr double kHotNanoseconds = 15e6;
// And what long launches touch is worked out for one that has run for this long.
constexpr double kHotAndHeavyNanoseconds = 50e6;
// Finding out what a launch touches takes about this long.
constexpr double kSurveyNanoseconds = 1e3;
// What a short run pays for being held back, and its own time does not show.
constexpr double kHandOverNanoseconds = 40e3;
constexpr std::uint64_t kShortRunCommands = 32;
// The events of a fused run may end together.
constexpr double kRunNanoseconds = 10e6;
constexpr double kTrialNanoseconds = 1e6;
constexpr std::uint64_t kTrialCommands = 128;
constexpr std::uint64_t kFirstTrialCommands = 8;
constexpr std::uint64_t kFirstRetiming = 1U << 12;
constexpr std::uint64_t kRarestRetiming = 1U << 20;
// The commands in a typical short, medium and long run, and the most by which one scale can lead.
constexpr std::array kVotesByLength{8, 32, 256};
constexpr std::int32_t kMostVotes = 512;
constexpr std::uint32_t kMostInterruptions = 256;
// Holding back such a loop only costs, and goes on until the application's next wait.
constexpr std::uint64_t kInterruptedBackOff = 16;

constexpr std::array<const char*, kWays> kWayNames{"driver", "interpreter", "compiled", "live",
                                                   "merged", "overlapped",  "staged"};

bool isLight(const Tuner& tuner, double heavy) { return tuner.cost(Driver) != 0 && tuner.cost(Driver) <= heavy; }

observe::Verdict verdictOf(const Tuner& tuner, double heavy) {
  using observe::Verdict;
  if (const auto winner = tuner.verdict()) return winner == Driver ? Verdict::NoFaster : Verdict::Faster;
  return tuner.cost(Driver) > heavy ? Verdict::TooLong : Verdict::Open;
}

class Remembering : public runtime::Task {
 public:
  Remembering(cl_device_id device, RememberedLoop loop) : device_(device), loop_(std::move(loop)) {}

  Delay work(bool /*mayBlock*/) noexcept override {
    try {
      remember(loopsKey(device_), loop_);
    } catch (const std::exception& error) {
      log(LogLevel::Debug, std::string("a loop is not remembered: ") + error.what());
    }
    return std::nullopt;
  }

 private:
  cl_device_id device_;
  RememberedLoop loop_;
};

}  // namespace

Loop::Scale Loop::scaleOf(double itemsPerCommand, std::uint64_t commands) {
  const Scale length = commands < 16 ? 0 : commands < 64 ? 1 : 2;
  return std::bit_width(static_cast<std::uint64_t>(std::min(itemsPerCommand, 1e18)) >> 10) / 2 * kVotesByLength.size() +
         length;
}

Loop::Loop(std::shared_ptr<Resources> resources, std::vector<graph::FunctionId> functions,
           std::vector<std::string> names, bool isRecorded)
    : resources_(std::move(resources)),
      functions_(std::move(functions)),
      record_(observe::loopRecord(names, isRecorded)),
      explanations_(std::move(names), functions_, isRecorded, record_),
      isRecorded_(isRecorded),
      hidesLaunches_(!isRecorded && driver::executionTraits(resources_->device).hidesLaunches),
      liveLaunches_(record_.runningCount(kWayNames[Live])),
      retimeAt_(kFirstRetiming) {
  if (!hidesLaunches_ || settings().fuse == Fuse::Always) admission_.admit();
}

void Loop::openBackends(Functions functions, std::shared_ptr<const backend::Fusion> fusion) {
  backends_ = std::make_shared<LoopBackends>(resources_, std::move(functions), std::move(fusion), isRecorded_, record_,
                                             [weak = weak_from_this()](const std::string& failure) {
                                               if (const auto self = weak.lock()) self->noteCompilation(failure);
                                             });
}

std::shared_ptr<Loop> Loop::of(std::shared_ptr<Resources> resources, Functions functions, bool isRecorded) {
  std::vector<graph::FunctionId> ids;
  std::vector<std::string> names;
  for (const auto& function : functions) ids.push_back(function->id()), names.push_back(function->name());
  std::shared_ptr<Loop> loop(new Loop(std::move(resources), std::move(ids), std::move(names), isRecorded));
  loop->openBackends(std::move(functions), nullptr);
  return loop;
}

std::shared_ptr<Loop> Loop::ofHost(std::shared_ptr<Resources> resources, Functions functions) {
  return of(std::move(resources), std::move(functions), false);
}

std::shared_ptr<Loop> Loop::ofCommandBuffer(std::shared_ptr<Resources> resources, Functions functions) {
  return of(std::move(resources), std::move(functions), true);
}

std::shared_ptr<Loop> Loop::fromCache(std::shared_ptr<Resources> resources, const RememberedLoop& remembered) {
  std::vector<graph::FunctionId> ids;
  std::vector<std::string> names;
  for (const auto& member : remembered.fusion->members) {
    if (member.function > graph::kFillFunction) ids.push_back(member.function), names.push_back(member.name);
  }
  std::shared_ptr<Loop> loop(new Loop(std::move(resources), std::move(ids), std::move(names), false));
  // A copy, since the loop's own changes as its backends arrive.
  const auto history = loop->history_ = {remembered, std::random_device()()};
  const auto& [fusion, requested, whenWaiting, whenStreaming, costs, streamingCost, tried, mergesShortRuns, doubts] =
      history.known();
  loop->record_.noteRemembered();
  loop->isRemembered_ = true;
  loop->admission_.admit();
  if (whenWaiting == Driver || whenStreaming == Driver) loop->record_.noteVerdict(observe::Verdict::NoFasterBefore, 0);
  loop->openBackends({}, fusion);
  if (whenWaiting) {
    loop->waiting_.prefer(*whenWaiting, static_cast<double>(costs.driver));
  } else {
    loop->waiting_.resume(static_cast<double>(costs.driver), Live, static_cast<double>(costs.live));
  }
  loop->liveHasLost_ = whenWaiting == Driver;
  loop->wantsBacklog_ = whenStreaming != Driver;
  for (const Way way : {Live, Interpreter}) {
    if (history.startsWith(way, loop->backends_->requested().any())) loop->backends_->request(way);
  }
  if (whenStreaming == Merged || mergesShortRuns) loop->backends_->request(Merged);
  if (whenStreaming == Overlapped) loop->backends_->request(Overlapped), loop->dependences_.expectOverlap();
  return loop;
}

bool Loop::contains(graph::FunctionId function) const { return std::ranges::binary_search(functions_, function); }

void Loop::noteCompilation(const std::string& failure) {
  const auto fusion = backends_->ready().fusion;
  const std::lock_guard lock(mutex_);
  if (!failure.empty()) {
    log(LogLevel::Debug, failure);
    explanations_.explain("a fused kernel could not be built: " + failure.substr(0, failure.find('\n')));
  }
  for (std::size_t i = 0; fusion && i < fusion->members.size(); ++i) {
    const auto& member = fusion->members[i];
    if (!member.obstacle.empty()) explanations_.explain(member.obstacle, member.name);
  }
  interruptions_ = 0;
  if (fusion || backends_->haveArrived()) wantsBacklog_ = true;
  if (backends_->haveArrived()) admission_.admit();
  if (history_.known().mergesShortRuns && !dependences_.mergesShortRuns() && backends_->ready().merged) {
    waiting_.prefer(Driver);
    dependences_.beginMergingShortRuns();
  }
  rememberIfChanged();
}

void Loop::rememberIfChanged() {
  if (isRecorded_ || settings().fuse == Fuse::Always) return;
  const auto fusion = history_.known().fusion ? nullptr : backends_->ready().fusion;
  if (history_.add({fusion, backends_->requested(), mayMergeShortRuns_, waiting_, tunerFor(scale_), dependences_})) {
    runtime::schedule(std::make_shared<Remembering>(resources_->device, history_.known()), {});
  }
}

void Loop::logTime(Way way, std::uint64_t commands, std::uint64_t launches, double nanoseconds) {
  if (logs(LogLevel::Debug)) {
    log(LogLevel::Debug, fmt::format("loop of {}: {} launches {} at {:.3f} us a command ({})", explanations_.loopName(),
                                     launches, way == Driver ? "unfused" : "fused",
                                     nanoseconds / static_cast<double>(commands) / 1000, kWayNames[way]));
  }
  if (const auto live = way == Live ? backends_->ready().live : nullptr) {
    const auto overlapped = live->program->overlapped.exchange(0);
    record_.overlapped.add(overlapped);
    if (overlapped != 0 && logs(LogLevel::Debug))
      log(LogLevel::Debug, fmt::format("{} of them ran beside others", overlapped));
  }
  if (way != Driver && launches != 0) explanations_.logFused();
}

double Loop::heavyInRuns() const {
  return hidesLaunches_ && !admission_.isHostBound() ? kHeavyIfHiddenNanoseconds : kHeavyNanoseconds;
}

void Loop::judge(const Tuner& tuner, double heavyNanoseconds) {
  record_.noteVerdict(verdictOf(tuner, heavyNanoseconds), tuner.cost(Driver));
  if (tuner.verdict() == Driver) {
    explanations_.logUnfused("fusion measured no faster");
  } else if (tuner.cost(Driver) > heavyNanoseconds && !tuner.choose({}).isTrial && !tuner.verdict()) {
    explanations_.logUnfused("its launches are long enough to hide their cost");
  }
  rememberIfChanged();
}

std::shared_ptr<const backend::live::Live> Loop::chooseForPeriod() {
  auto live = backends_->ready().live;
  if (settings().fuse == Fuse::Always) return live;
  const std::lock_guard lock(mutex_);
  return waiting_.choose(Ways().set(Live, live != nullptr)).way == Live ? live : nullptr;
}

bool Loop::mayRest() {
  // A remembered kernel is only loading, and a short program needs it at once.
  if (settings().fuse == Fuse::Always || (isRemembered_ && backends_->isCompiling())) return false;
  const auto offered = Ways().set(Live, backends_->ready().live != nullptr);
  const std::lock_guard lock(mutex_);
  const double cost = waiting_.cost(Driver);
  return cost != 0 && cost <= kHeavyForWatchingNanoseconds && !waiting_.choose(offered).isTrial;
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
  if (!liveHasLost_ && waiting_.cost(Driver) <= kHeavyNanoseconds &&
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
      isLight(waiting_, kHeavyNanoseconds) && !waiting_.isQuiet() && admission_.allowsLiveKernel();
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
    isWorthIt = isLight(tuner, heavyInRuns()) && !tuner.isQuiet();
    const bool isHot = isWorthIt && streamedNanoseconds_ >= kHotNanoseconds;
    const bool isShort = cost <= kHeavyForInliningNanoseconds;
    isWorthInlining = ((isHot || (history_.untried()[Compiled] && cost != 0)) && isShort) ||
                      history_.known().whenStreaming == Compiled;
    const double spent = streamedNanoseconds_ + shortRunNanoseconds_;
    const bool isUnsurveyed = history_.untried()[Merged] || history_.untried()[Overlapped];
    isWorthSurveying = (cost >= kSurveyNanoseconds && (isHot || isUnsurveyed || spent >= kHotAndHeavyNanoseconds)) ||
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

void Loop::noteRefusal(Way way, const std::string& cause) {
  backends_->withdraw(way);
  const std::lock_guard lock(mutex_);
  offered_.reset(way);
  explanations_.explain(fmt::format("the driver refused its fused kernel ({}): {}", kWayNames[way], cause));
}

}  // namespace reprise::plan
