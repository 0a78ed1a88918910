#include "plan/loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "driver/execution_traits.hpp"
#include "runtime/kernels/kernel.hpp"
#include "support/log.hpp"

namespace reprise::plan {
namespace {

// The driver is timed again after so many commands, and then ever more rarely.
constexpr std::uint64_t kFirstRetiming = 1U << 12;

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

void Loop::judge(const Tuner& tuner, double heavyNanoseconds) {
  record_.noteVerdict(verdictOf(tuner, heavyNanoseconds), tuner.cost(Driver));
  if (tuner.verdict() == Driver) {
    explanations_.logUnfused("fusion measured no faster");
  } else if (tuner.cost(Driver) > heavyNanoseconds && !tuner.choose({}).isTrial && !tuner.verdict()) {
    explanations_.logUnfused("its launches are long enough to hide their cost");
  }
  rememberIfChanged();
}

void Loop::noteRefusal(Way way, const std::string& cause) {
  backends_->withdraw(way);
  const std::lock_guard lock(mutex_);
  offered_.reset(way);
  explanations_.explain(fmt::format("the driver refused its fused kernel ({}): {}", kWayNames[way], cause));
}

}  // namespace reprise::plan
