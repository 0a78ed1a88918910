#include "backend/compiled.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "backend/packing.hpp"
#include "backend/regions.hpp"
#include "driver/calls.hpp"
#include "driver/completion.hpp"
#include "executor/device_sources.hpp"
#include "executor/generator.hpp"
#include "runtime/objects/memory.hpp"
#include "runtime/programs/compile_service.hpp"
#include "support/log.hpp"

namespace reprise::backend {
namespace {

// Launches between two looks at the clock. A launch with loops may grow long at any time, and hold up events.
constexpr std::uint32_t kLaunchesPerStride = 256;
constexpr std::uint32_t kShortestStride = 2;
constexpr std::uint32_t kLaunchesPerTrial = 32;

driver::Program compileLoop(cl_context context, cl_device_id device, const Fusion& fusion,
                            const executor::ExecutorLayout& layout, const executor::LoopShape& loopShape,
                            bool spreads) {
  const auto traits = loopShape.traits(layout);
  auto form = executor::deviceSources().inlined;
  form.kernel.insert(0, loopShape.definitions(layout, spreads));
  return runtime::buildOptional(context, device, executor::generateSource(fusion.modules, traits, {.form = &form}),
                                fusion.options, {{executor::kInlinedKernel, traits.lanes, 1}});
}

// The likeliest to be the best come first.
std::vector<std::uint32_t> spreadsFor(const executor::ExecutorLayout& layout, const executor::LoopShape& loopShape) {
  std::vector<std::uint32_t> candidates;
  if (loopShape.mayRunAlone()) candidates.push_back(1);
  if (!loopShape.maySpread()) return candidates;
  const auto& traits = layout.traits;
  const std::uint64_t lanes = traits.lanes;
  for (const auto itemsEach : {lanes, 4 * lanes, std::max<std::uint64_t>(lanes / 4, 1)}) {
    const auto members = std::min<std::uint64_t>((loopShape.largestLaunch() - 1) / itemsEach + 1, traits.computeUnits);
    if (members > 1 || !loopShape.mayRunAlone()) candidates.push_back(members);
  }
  return candidates;
}

// All that decides which memory the launches touch.
std::vector<std::uint64_t> argumentsOf(graph::Body nodes) {
  std::vector<std::uint64_t> words;
  for (const auto* node : nodes) {
    if (const auto* copy = std::get_if<graph::Copy>(node)) {
      words.insert(words.end(),
                   {copy->from.memory->serial(), copy->fromOffset, copy->to.memory->serial(), copy->toOffset});
    } else if (const auto* fill = std::get_if<graph::Fill>(node)) {
      words.insert(words.end(), {fill->to.memory->serial(), fill->offset});
    } else {
      const auto& [list, wide, execInfo] = std::get<graph::Launch>(*node).arguments;
      const auto& memory = std::get<graph::Launch>(*node).memory;
      for (std::size_t i = 0; i < list.size(); ++i) words.push_back(memory[i] ? memory[i]->serial() : list[i].value);
      for (const auto byte : wide) words.push_back(static_cast<std::uint64_t>(byte));
    }
  }
  return words;
}

std::optional<graph::Neighbours> findNeighbours(RegionFinder finder, const executor::ExecutorLayout& layout,
                                                const executor::LoopShape& loopShape, const graph::Run& run,
                                                std::uint32_t members) {
  if (run.hasFlag() || run.period() == 0) return std::nullopt;
  const graph::Unrolled period(run, run.period());
  std::vector<graph::Regions> touched(members);
  for (std::size_t at = 0; at < period.nodes().size(); ++at) {
    for (std::uint32_t rank = 0; rank < members; ++rank) {
      const auto block = loopShape.blockOf(layout, at % run.body.size(), rank, members);
      if (block && !finder.add(*period.nodes()[at], *block, touched[rank])) return std::nullopt;
    }
  }
  return graph::neighboursOf(std::move(touched), executor::kMostNeighbours);
}

}  // namespace

// A short launch for each number of groups that is due to be timed, and then one for the rest of the run.
class Compiled::Slices : public Ticket {
 public:
  Slices(const Compiled& owner, const graph::Run& run, Workspace& workspace, bool isObserved)
      : owner_(owner),
        body_(run.body.begin(), run.body.end()),
        run_{body_, run.begin, run.end, run.repetition, {}, run.steps},
        workspace_(workspace),
        batch_(pack(run, *owner.fusion_, owner.layout_)),
        left_(batch_.loop.iterations),
        stride_(isObserved && owner.layout_.anyLoops ? kShortestStride
                                                     : executor::roundUp(kLaunchesPerStride / body_.size(), 2)) {
    {
      const std::lock_guard lock(owner.mutex_);
      driver::require(!owner.spreads_.keepFailing(), CL_OUT_OF_RESOURCES,
                      "the device does not start all of its work-groups at once");
      trials_ = owner.spreads_.trials();
    }
    start();
  }

  bool advance(bool mayBlock) override {
    if (!mayBlock && completion_.status(false) > CL_COMPLETE) return false;
    executor::InlinedOutcome outcome;
    driver::download(workspace_.queue.get(), memory_, 0, std::as_writable_bytes(std::span(&outcome, 1)));
    const auto done = outcome.iterations();
    progress.ended += done * body_.size();
    progress.flagIsSet = outcome.flagIsSet();
    {
      const std::lock_guard lock(owner_.mutex_);
      done == 0 ? owner_.spreads_.noteFailure(members_)
                : owner_.spreads_.note(members_, static_cast<double>(outcome.ticks) / static_cast<double>(done));
    }
    batch_.loop.first += done;
    left_ -= done;
    // After an odd number of iterations, the batch would have its buffers the wrong way round.
    if (!isTrial_ || left_ == 0 || outcome.flagIsSet() || done % 2 != 0) return true;
    try {
      start();
    } catch (const driver::Error&) {
      return true;  // The next run meets the refusal again, before it has run anything.
    }
    return false;
  }

 private:
  void start() {
    isTrial_ = !trials_.empty();
    {
      const std::lock_guard lock(owner_.mutex_);
      members_ = isTrial_ ? trials_.back() : owner_.spreads_.best();
      control_ = members_ == 1 && owner_.alone_ ? nullptr : owner_.controlFor(run_, members_);
    }
    if (isTrial_) trials_.pop_back();
    const auto trial = executor::roundUp(kLaunchesPerTrial / body_.size(), 2);
    batch_.loop.iterations = isTrial_ ? std::min(left_, trial) : left_;
    auto* const queue = workspace_.queue.get();
    const auto bytes = control_ ? std::as_bytes(std::span(*control_)) : std::span<const std::byte>();
    memory_ = workspace_.executor.controlBuffer(std::max(bytes.size(), sizeof(executor::InlinedOutcome)));
    if (control_) {
      driver::check(driver::api().clEnqueueWriteBuffer(queue, memory_, CL_TRUE, 0, bytes.size(), bytes.data(), 0,
                                                       nullptr, nullptr),
                    "clEnqueueWriteBuffer");
    }
    (control_ ? owner_.spread_ : owner_.alone_)->enqueue(batch_, stride_, members_, memory_, queue);
    completion_ = driver::Completion(queue);
  }

  const Compiled& owner_;
  const std::vector<const graph::Node*> body_;
  const graph::Run run_;
  Workspace& workspace_;
  executor::Batch batch_;
  std::uint64_t left_;  // Iterations.
  const std::uint32_t stride_;
  std::vector<std::uint32_t> trials_;

  // Of the launch in flight.
  bool isTrial_ = false;
  std::uint32_t members_ = 1;
  Control control_;
  cl_mem memory_ = nullptr;
  driver::Completion completion_{nullptr};
};

std::optional<executor::LoopShape> loopShapeOf(const graph::Run& run, const Fusion& fusion,
                                               const executor::ExecutorLayout& layout) {
  if (run.body.size() > executor::kMostInlinedLaunches) return std::nullopt;
  const auto batch = pack(run, fusion, layout);
  return batch.launches.size() == run.body.size() ? executor::LoopShape::of(layout, batch) : std::nullopt;
}

Compiled::Compiled(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion,
                   const executor::ExecutorLayout& layout, const executor::LoopShape& loopShape)
    : fusion_(std::move(fusion)), layout_(layout), loopShape_(loopShape), spreads_(spreadsFor(layout, loopShape)) {
  for (const bool spreads : {false, true}) {
    if (!(spreads ? loopShape.maySpread() : loopShape.mayRunAlone())) continue;
    (spreads ? spread_ : alone_)
        .emplace(compileLoop(context, device, *fusion_, layout, loopShape, spreads).get(), loopShape,
                 loopShape.traits(layout).lanes);
  }
}

Compiled::Control Compiled::controlFor(const graph::Run& run, std::uint32_t members) const {
  auto arguments = argumentsOf(graph::Unrolled(run, run.period()).nodes());
  if (std::exchange(controlledArguments_, arguments) != arguments) controls_.clear();
  auto& control = controls_[members];
  if (control) return control;
  const auto neighbours = findNeighbours({*fusion_, layout_}, layout_, loopShape_, run, members);
  log(LogLevel::Debug, fmt::format("each of an inlined loop's {} work-groups waits for {}", members,
                                   neighbours ? "its neighbours only" : "all the others"));
  return control = std::make_shared<const std::vector<std::uint32_t>>(executor::controlWords(members, neighbours));
}

std::unique_ptr<Ticket> Compiled::submit(const graph::Run& run, Workspace& workspace, bool isObserved) const {
  return std::make_unique<Slices>(*this, run, workspace, isObserved);
}

}  // namespace reprise::backend
