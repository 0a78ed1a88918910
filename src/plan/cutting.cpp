#include "plan/cutting.hpp"

#include <algorithm>
#include <bit>

#include "backend/driver_backend.hpp"
#include "graph/steps.hpp"
#include "plan/dependence_offers.hpp"
#include "runtime/compile_pacing.hpp"
#include "runtime/kernels/kernel.hpp"

namespace reprise::plan {
namespace {

constexpr std::size_t kSampledNodes = 256;
// Swapped buffers double a period of 64 kernels.
constexpr std::size_t kLongestPeriod = 128;
// Each of these is written out as a record.
constexpr std::size_t kLongestIrregularRun = 1U << 14;
// These are looked at one by one, for what they touch.
constexpr std::size_t kLongestSurveyedRun = 1U << 10;
constexpr std::size_t kLongestOverlappedLoop = 1U << 13;
constexpr double kMostPatienceNanoseconds = 2e6;
// Forced fusion must not depend on the application's pace.
constexpr std::uint64_t kForcedPatienceNanoseconds = 100'000'000;
constexpr std::chrono::nanoseconds kEventsEndWithin = std::chrono::milliseconds(1);
constexpr std::size_t kMostEndTogether = 64;
// Where nothing is timed, inlining is for runs with this many iterations.
constexpr std::uint64_t kFewestForcedIterations = 32;

using BackendRef = std::shared_ptr<const backend::Backend>;

template <class Wanted>
std::size_t countWhile(Upcoming& nodes, std::size_t most, Wanted wanted) {
  std::size_t count = 0;
  while (count < most && nodes.at(count) != nullptr && wanted(count)) ++count;
  return count;
}

std::size_t countTaken(Upcoming& nodes, std::size_t most, const backend::Backend& backend) {
  return countWhile(nodes, most, [&](std::size_t i) { return backend.takes(*nodes.at(i)); });
}

// The device is idle meanwhile, so a node that is repeated must cost next to nothing.
std::size_t countRepeating(Upcoming& nodes, std::size_t most, std::size_t period) {
  return countWhile(nodes, most,
                    [&](std::size_t i) { return i < period || graph::areEqual(nodes.at(i), nodes.at(i - period)); });
}

Ways waysOf(const Offers& offers) {
  Ways ways;
  for (std::size_t way = Driver + 1; way < kWays; ++way) ways[way] = offers[way] != nullptr;
  return ways;
}

Loop::Scale scaleOf(graph::Body body, std::uint64_t commands) {
  double items = 0;
  for (const auto* node : body) {
    if (const auto* launch = std::get_if<graph::Launch>(node)) items += launch->range.itemCount();
  }
  return Loop::scaleOf(items / static_cast<double>(body.size()), commands);
}

bool isWorthInlining(bool isHot, std::uint64_t iterations) {
  const bool isForced = settings().backend == Backend::Compiled;
  return isHot && (settings().fuse != Fuse::Always || isForced || iterations >= kFewestForcedIterations);
}

class HostRunCutter {
 public:
  HostRunCutter(std::shared_ptr<Loop> loop, Upcoming& nodes) : loop_(std::move(loop)), nodes_(nodes) {}

  Cut cut() {
    const bool isHot = loop_->requestBackends();
    ready_ = loop_->backends().ready();
    const auto sampled = countWhile(nodes_, kSampledNodes, [&](std::size_t i) { return belongs(*nodes_.at(i)); });
    if (const auto patience = patienceFor(sampled); patience != 0) return {.plan = {}, .patience = patience};
    const bool isShort = sampled < shortestFusedRun();
    if (isShort && (sampled < 2 || !loop_->dependences().mergesShortRuns())) return interrupted(sampled);

    Offers backends{backend::driverBackend(), ready_.interpreter, nullptr, ready_.live};
    for (const Way way : {Interpreter, Live}) {
      if (backends[way] && countTaken(nodes_, shortestFusedRun(), *backends[way]) < shortestFusedRun())
        backends[way].reset();
    }
    period_ = graph::periodOf(nodes_.first(sampled), kLongestPeriod);
    inlined_ = period_ == sampled && isHot
                   ? graph::steppedPeriodOf(nodes_.first(sampled), executor::kMostInlinedLaunches)
                   : period_;
    if (inlined_ < sampled && !isShort) backends[Compiled] = findCompiled(isWorthInlining(isHot, sampled / inlined_));
    if (const auto fusing = countFusing(sampled); fusing >= std::min<std::size_t>(shortestFusedRun(), 2)) {
      offerByDependences(*loop_, withReleases(fusing), backends);
    }

    const auto scale = scaleOf(nodes_.first(sampled), sampled);
    const auto [way, most, isTimed] = loop_->chooseForRun(scale, waysOf(backends));
    if (!isTimed) return {};
    if (way == Compiled && phase_ != 0)
      return {Plan{backends[Driver], {nodes_.first(phase_), 0, phase_}, Driver, nullptr, 0}};
    return {Plan{backends[way], extent(way, *backends[way], most, sampled), way, loop_, scale}};
  }

 private:
  // Whether some backend takes it, or may once it is compiled.
  [[nodiscard]] bool belongs(const graph::Node& node) const {
    if (!std::holds_alternative<graph::Launch>(node) && backend::whyUnshareable(node) != nullptr) return false;
    if (const auto* transfer = std::get_if<graph::Transfer>(&node)) {
      return transfer->size <= kLargestFusedTransfer && loop_->backends().isPossible(Live);
    }
    const auto* launch = std::get_if<graph::Launch>(&node);
    if (launch == nullptr) return graph::functionOf(node) != 0;
    if (!ready_.layout) return loop_->contains(launch->function) && !launch->needsExecutor;
    const char* obstacle = ready_.fusion->whyNot(*launch, *ready_.layout);
    loop_->explanations().explainLeftOut(*launch, obstacle);
    return obstacle == nullptr && !launch->needsExecutor;
  }

  // Of nodes that belong, only a transfer does not.
  std::size_t countFusing(std::size_t most) {
    const bool isWanted = loop_->dependences().isWorthwhile() || ready_.merged || ready_.overlapped;
    if (!isWanted || !ready_.layout) return 0;
    return countWhile(nodes_, most, [&](std::size_t i) { return graph::functionOf(*nodes_.at(i)) != 0; });
  }

  graph::Run withReleases(std::size_t count) {
    return {nodes_.first(count), 0, count, nullptr,
            ready_.merged ? nodes_.releases() : std::span<const graph::Release>()};
  }

  // A chain that may go on is worth waiting for, while the application is faster than the device would be.
  std::uint64_t patienceFor(std::size_t sampled) {
    const auto isOpen = [&](std::size_t most) {
      return sampled < most && nodes_.at(sampled) == nullptr && nodes_.mayGrow();
    };
    if (forcesDependenceBackend()) return isOpen(kSampledNodes) ? kForcedPatienceNanoseconds : 0;
    const auto isElementWise = [&](const graph::Node* node) {
      return std::holds_alternative<graph::Launch>(*node) &&
             !ready_.fusion->entryOf(*node, *ready_.layout).elementWise.operands.empty();
    };
    if (!ready_.merged || !isOpen(backend::merged::kLookAhead) ||
        !std::ranges::all_of(nodes_.first(sampled), isElementWise)) {
      return 0;
    }
    return static_cast<std::uint64_t>(
        std::min(loop_->patience() * static_cast<double>(sampled), kMostPatienceNanoseconds));
  }

  Cut interrupted(std::size_t after) {
    if (nodes_.at(after) != nullptr) loop_->noteInterruption();
    const auto isLeftOut = [&](std::size_t i) { return i <= after || !belongs(*nodes_.at(i)); };
    return {std::nullopt, countWhile(nodes_, kSampledNodes, isLeftOut)};
  }

  graph::Run inlinedRun(std::size_t phase, std::uint64_t commands) {
    graph::Run run{nodes_.first(phase + inlined_).subspan(phase), 0, commands};
    if (inlined_ != period_) run.steps = graph::stepsOf(nodes_.first(phase + 2 * inlined_).subspan(phase), inlined_);
    return run;
  }

  // The nodes may start anywhere in the loop that was compiled.
  BackendRef findCompiled(bool isHot) {
    if (!ready_.layout || !loop_->backends().isPossible(Compiled)) return nullptr;
    const auto fits = [&](const graph::Node* node) { return ready_.fusion->whyNot(*node, *ready_.layout) == nullptr; };
    if (!std::ranges::all_of(nodes_.first(inlined_), fits)) return nullptr;
    const auto loopShapeAt = [&](std::size_t phase) {
      return backend::loopShapeOf(inlinedRun(phase, inlined_), *ready_.fusion, *ready_.layout);
    };
    const auto own = loopShapeAt(0);
    if (!own) return nullptr;
    for (phase_ = 0; phase_ < inlined_; ++phase_) {
      if (auto known = loop_->backends().findCompiled(phase_ == 0 ? *own : *loopShapeAt(phase_), isHot)) return *known;
    }
    phase_ = leastPhase();
    return loop_->backends().addCompiled(*loopShapeAt(phase_), isHot);
  }

  // The same start in every process, so that the next one finds the kernel in the cache.
  std::size_t leastPhase() {
    std::vector<graph::FunctionId> twice(2 * inlined_);
    const auto body = nodes_.first(inlined_);
    for (std::size_t i = 0; i < twice.size(); ++i) twice[i] = graph::functionOf(*body[i % inlined_]);
    const auto from = [&](std::size_t phase) { return std::span(twice).subspan(phase, inlined_); };
    std::size_t least = 0;
    for (std::size_t phase = 1; phase < inlined_; ++phase) {
      if (std::ranges::lexicographical_compare(from(phase), from(least))) least = phase;
    }
    return least;
  }

  graph::Run extent(Way way, const backend::Backend& backend, std::size_t most, std::size_t sampled) {
    if (way == Driver) return {nodes_.first(std::min(most, sampled)), 0, std::min(most, sampled)};
    if (way == Compiled) {
      const auto keepsStep = [&](std::size_t i) { return graph::keepsStep(nodes_.first(i + 1), i, inlined_); };
      const auto limit = std::max(most, inlined_);
      const auto count =
          inlined_ == period_ ? countRepeating(nodes_, limit, period_) : countWhile(nodes_, limit, keepsStep);
      return inlinedRun(0, count - count % inlined_);
    }
    if (way == Merged) return withReleases(countTaken(nodes_, std::min(most, kLongestSurveyedRun), backend));
    if (period_ < sampled && countTaken(nodes_, period_, backend) == period_ &&
        (way != Overlapped || most >= period_)) {
      const auto limit = std::min(most, way == Live         ? kLongestIrregularRun
                                        : way == Overlapped ? kLongestOverlappedLoop
                                                            : most);
      const auto count = countRepeating(nodes_, std::max(limit, period_), period_);
      return {nodes_.first(period_), 0, count};
    }
    const auto count =
        countTaken(nodes_, std::min(most, way == Overlapped ? kLongestSurveyedRun : kLongestIrregularRun), backend);
    return {nodes_.first(count), 0, count};
  }

  std::shared_ptr<Loop> loop_;
  Upcoming& nodes_;
  LoopBackends::Ready ready_;
  std::size_t period_ = 0;
  std::size_t inlined_ = 0;  // The period where arguments may count.
  std::size_t phase_ = 0;    // Nodes before the compiled loop's first.
};

bool mayNeedExecutor(const graph::Node& node) {
  const auto* launch = std::get_if<graph::Launch>(&node);
  return launch != nullptr && (launch->needsExecutor || launch->printfCalls != 0);
}

// A command buffer is fused whole or not at all.
bool fusesWhole(Loop& loop, const LoopBackends::Ready& ready, const graph::Run& run) {
  const auto* first = static_cast<const graph::Launch*>(nullptr);
  // The second iteration has the buffers that are swapped in.
  const graph::Unrolled unrolled(
      run, run.body.size() * (run.repetition != nullptr && !run.repetition->swaps.empty() ? 2 : 1));
  for (const auto* node : unrolled.nodes()) {
    const auto* launch = std::get_if<graph::Launch>(node);
    const char* obstacle = nullptr;
    if (!ready.isOwnProgram) {
      obstacle = ready.fusion->whyNot(*node, *ready.layout);
    } else if (const char* reason = backend::whyUnshareable(*node)) {
      obstacle = reason;
    } else if (!ready.interpreter->takes(*node)) {
      obstacle = launch != nullptr ? "it needs a launch of its own"
                                   : "its program has children or variables, and it a copy or a fill";
    } else if (first = first != nullptr ? first : launch; launch->kernel->variables != first->kernel->variables) {
      // Equal programs share their functions, but not their variables.
      obstacle = "its kernels have different program-scope variables";
    }
    if (obstacle == nullptr) continue;
    launch != nullptr ? loop.explanations().explainLeftOut(*launch, obstacle) : loop.explanations().explain(obstacle);
    return false;
  }
  return true;
}

// Up to a node that needs the executor, and to the end of the iteration if there is a flag to test.
Plan unfusedIterations(graph::Run run, std::uint64_t most) {
  if (auto plan = planForExecutor(run)) return *std::move(plan);
  const std::uint64_t nodes = run.body.size();
  const std::uint64_t left = nodes - run.begin % nodes;
  const auto count = std::min(run.size(), run.hasFlag() || left != nodes || most < nodes ? left : most - most % nodes);
  run.end = run.begin + count;
  for (auto command = run.begin + 1; command < run.begin + std::min(count, nodes + 1); ++command) {
    if (mayNeedExecutor(run.recorded(command))) run.end = std::min(run.end, command);
  }
  return {backend::driverBackend(), run, Driver, nullptr, 0};
}

// For a backend that looks at each command, and tests the flag only at its end. Few lengths mean few merged kernels.
graph::Run surveyedIterations(graph::Run run, std::uint64_t most) {
  const auto iterations = run.hasFlag() ? 1 : std::min(run.size(), most) / run.body.size();
  run.end = run.begin + std::bit_floor(std::max<std::uint64_t>(iterations, 1)) * run.body.size();
  return run;
}

}  // namespace

std::size_t shortestFusedRun() { return settings().fuse == Fuse::Always ? 1 : 8; }

std::optional<Plan> planForExecutor(const graph::Run& run) {
  const auto& node = run.recorded(run.begin);
  auto interpreter = mayNeedExecutor(node) ? backend::executorFor(std::get<graph::Launch>(node)) : nullptr;
  if (!interpreter) return std::nullopt;
  return Plan{std::move(interpreter), {run.body, run.begin, run.begin + 1, run.repetition}, Driver, nullptr, 0};
}

Cut cutRun(Planner& planner, Upcoming& nodes) {
  auto loop = planner.loopOf(graph::functionOf(*nodes.at(0)));
  if (loop && runtime::compile_pacing::isWaiting()) {
    runtime::compile_pacing::noteWorkAhead(loop->timeOnDriver(nodes.pending()));
  }
  if (!loop || !loop->wantsBacklog()) return {};
  return HostRunCutter(std::move(loop), nodes).cut();
}

std::size_t countEndingTogether(Planner& planner, Upcoming& nodes) {
  const auto loop = planner.loopOf(graph::functionOf(*nodes.at(0)));
  const auto each = loop ? loop->timeOnDriver(1) : std::chrono::nanoseconds();
  if (each.count() == 0) return 0;
  return countWhile(nodes, std::min<std::size_t>(kEventsEndWithin / each, kMostEndTogether), [&](std::size_t i) {
    const auto function = graph::functionOf(*nodes.at(i));
    return function <= graph::kFillFunction || loop->contains(function);
  });
}

Plan cutIterations(const Planner& planner, const std::shared_ptr<Loop>& loop, graph::Run rest) {
  constexpr std::uint64_t kUntimedCommands = 64;
  const std::uint64_t nodes = rest.body.size();
  if (!loop || rest.begin % nodes != 0 || rest.size() < shortestFusedRun())
    return unfusedIterations(rest, kUntimedCommands);
  if (!planner.whyNoFusion().empty()) {
    loop->explanations().explain(planner.whyNoFusion());
    return unfusedIterations(rest, kUntimedCommands);
  }

  loop->backends().request(Interpreter);
  const bool isHot = loop->requestBackends();
  const auto ready = loop->backends().ready();
  Offers backends;
  if ((ready.interpreter || ready.layout) && fusesWhole(*loop, ready, rest)) {
    offerByDependences(*loop, surveyedIterations(rest, kSampledNodes), backends);
    backends[Interpreter] = ready.interpreter;
    const auto mayInline = !ready.isOwnProgram && loop->backends().isPossible(Compiled);
    if (const auto loopShape = mayInline ? backend::loopShapeOf(rest, *ready.fusion, *ready.layout) : std::nullopt) {
      const bool isWanted = isWorthInlining(isHot, rest.size() / nodes);
      const auto known = loop->backends().findCompiled(*loopShape, isWanted);
      backends[Compiled] = known ? *known : loop->backends().addCompiled(*loopShape, isWanted);
    }
  }

  const auto scale = scaleOf(rest.body, rest.size());
  // The driver is no rival for launches that it cannot run.
  if (std::ranges::any_of(rest.body, [](const auto* node) { return !backend::driverBackend()->takes(*node); })) {
    return backends[Interpreter] ? Plan{backends[Interpreter], rest, Interpreter, loop, scale}
                                 : unfusedIterations(rest, kUntimedCommands);
  }
  const auto [way, most, isTimed] = loop->chooseForRun(scale, waysOf(backends));
  if (way == Merged || way == Overlapped) {
    return {backends[way], surveyedIterations(rest, std::min<std::uint64_t>(most, kLongestSurveyedRun)), way, loop,
            scale};
  }
  if (way != Driver) {
    rest.end = rest.begin + std::min(rest.size(), std::max(most - most % nodes, nodes));
    return {backends[way], rest, way, loop, scale};
  }
  auto plan = unfusedIterations(rest, most);
  if (isTimed && plan.backend == backend::driverBackend()) plan.loop = loop;
  plan.scale = scale;
  return plan;
}

}  // namespace reprise::plan
