#include "backend/merged/merged.hpp"

#include <algorithm>

#include "backend/driver_backend.hpp"
#include "backend/queued_ticket.hpp"

namespace reprise::backend::merged {
namespace {

// Each costs a compilation. As many again are kept while they are counted.
constexpr std::size_t kMostKernels = 24;
constexpr std::uint32_t kSightingsForKernel = 3;
// Some drivers' enqueue calls block once their queue is deep.
constexpr std::size_t kMostSteps = 256;

struct Tile {
  std::size_t length = 0;
  bool isPeriodic = false;
};

// A chain that one kernel cannot hold is cut into whole periods, which start at the same launch in every run.
Tile tileOf(const Stream& stream, std::size_t first, std::size_t fitting) {
  const Chain chain(stream, first, kLookAhead);
  // The first launches lack the history of their arrays.
  const auto skipped = chain.links().size() / 3;
  std::vector<std::uint64_t> signatures;
  for (const auto& link : std::span(chain.links()).subspan(skipped)) signatures.push_back(link.signature);
  const std::span all(signatures);
  for (std::size_t period = 1; period <= std::min(fitting, all.size() / 2); ++period) {
    if (!std::ranges::equal(all.subspan(period), all.first(all.size() - period))) continue;
    std::size_t least = 0;
    for (std::size_t phase = 1; phase < period; ++phase) {
      if (std::ranges::lexicographical_compare(all.subspan(phase, period), all.subspan(least, period))) least = phase;
    }
    const auto before = (skipped + least) % period;
    return before != 0 ? Tile{before, false} : Tile{fitting - fitting % period, true};
  }
  return {fitting, false};
}

}  // namespace

Merged::Merged(std::shared_ptr<const Fusion> fusion, std::shared_ptr<const executor::ExecutorLayout> layout,
               Request request)
    : fusion_(std::move(fusion)), layout_(std::move(layout)), request_(std::move(request)) {}

bool Merged::takes(const graph::Node& node) const {
  return fusion_->whyNot(node, *layout_) == nullptr && driverBackend()->takes(node);
}

void Merged::addKernel(const Shape& shape, std::shared_ptr<const Kernel> kernel) {
  const std::lock_guard lock(mutex_);
  std::ranges::find(known_, shape, &Known::shape)->kernel = std::move(kernel);
}

bool Merged::hasKernel() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(known_, [](const Known& known) { return known.kernel != nullptr; });
}

std::shared_ptr<const Kernel> Merged::sight(const Shape& shape, bool isPeriodic) const {
  std::unique_lock lock(mutex_);
  auto known = std::ranges::find(known_, shape, &Known::shape);
  if (known == known_.end()) {
    if (known_.size() == 2 * kMostKernels) known_.erase(std::ranges::find(known_, false, &Known::isRequested));
    known = known_.insert(known_.end(), {shape, isPeriodic, 0, false, nullptr});
  }
  const bool isDue = ++known->sightings >= kSightingsForKernel || settings().fuse == Fuse::Always;
  if (isDue && !known->isRequested &&
      std::cmp_less(std::ranges::count(known_, true, &Known::isRequested), kMostKernels)) {
    known->isRequested = true;
    lock.unlock();
    request_(shape);
    lock.lock();
  }
  return known->kernel;
}

Merged::Step Merged::knownStep(const Chain& chain) const {
  const std::lock_guard lock(mutex_);
  std::array<std::optional<Shape>, kMostLaunches + 1> shapes;
  const Known* best = nullptr;
  const auto rank = [](const Known& it) {
    return std::tuple(it.kernel != nullptr, it.shape.launches.size(), kMostArrays - it.shape.stored.count());
  };
  for (const auto& known : known_) {
    const auto length = known.shape.launches.size();
    if (length > chain.fitting() || !(known.kernel || known.isPeriodic) || (best && rank(known) <= rank(*best)) ||
        !std::ranges::equal(known.shape.launches, std::span(chain.links()).first(length), {}, &Shape::Launch::entry,
                            &Chain::Link::entry)) {
      continue;
    }
    if (!shapes[length]) shapes[length] = chain.shape(length);
    if (known.shape.serves(*shapes[length])) best = &known;
  }
  if (best == nullptr) return {};
  const auto length = best->shape.launches.size();
  return {length, best->kernel, best->isPeriodic && best->shape.stored == shapes[length]->stored};
}

Merged::Step Merged::nextStep(const Stream& stream, std::size_t first, const Chain& chain) const {
  if (chain.fitting() < 2) return {};
  auto known = knownStep(chain);
  if (known.kernel && known.isPeriodic) return known;
  const auto tile = known.isPeriodic                          ? Tile{known.length, true}
                    : chain.fitting() == chain.links().size() ? Tile{chain.fitting(), false}
                                                              : tileOf(stream, first, chain.fitting());
  auto kernel = tile.length < 2 ? nullptr : sight(chain.shape(tile.length), tile.isPeriodic);
  return !kernel && known.kernel ? known : Step{tile.length, std::move(kernel), tile.isPeriodic};
}

void Merged::survey(const graph::Run& run, const ObstacleListener& onObstacle) const {
  const graph::Unrolled unrolled(run, run.size());
  const Stream stream{*fusion_, *layout_, unrolled.nodes(), run.releases};
  for (std::size_t first = 0; first < stream.nodes.size();) {
    const Chain chain(stream, first, kMostLaunches + 1);
    const auto end = first + chain.links().size();
    if (chain.obstacle() != nullptr) onObstacle(*stream.nodes[end], chain.obstacle());
    if (first != 0 && end == stream.nodes.size() && run.repetition == nullptr && run.size() > kLookAhead) return;
    first += nextStep(stream, first, chain).length;
  }
}

std::unique_ptr<Ticket> Merged::submit(const graph::Run& run, Workspace& workspace, bool isObserved) const {
  auto* const queue = workspace.queue.get();
  const graph::Unrolled unrolled(run, run.size());
  const Stream stream{*fusion_, *layout_, unrolled.nodes(), run.releases};
  auto ticket = std::make_unique<QueuedTicket>(run, queue);
  auto& fused = ticket->progress.fused.emplace(0);
  std::size_t done = 0;
  // `enqueue` may leave the event null.
  const auto take = [&](std::size_t count, const auto& enqueue) {
    cl_event event = nullptr;
    enqueue(isObserved ? &event : nullptr);
    done += count;
    if (event != nullptr) ticket->mark(done, driver::Event::adopt(event));
  };
  try {
    for (std::size_t steps = 0; done < stream.nodes.size() && (steps < kMostSteps || run.repetition != nullptr);) {
      const Chain chain(stream, done, kMostLaunches + 1);
      // The next run will see how the chain goes on, and which of its arrays are released.
      const bool mayGoOn = done + chain.links().size() == stream.nodes.size() && run.repetition == nullptr;
      if (mayGoOn && done != 0) break;
      const auto step = nextStep(stream, done, chain);
      if (step.kernel) {
        take(step.length, [&](cl_event* event) { step.kernel->enqueue(*layout_, chain, step.length, queue, event); });
        fused += step.length;
        if (steps++ == 0) driver::api().clFlush(queue);
        continue;
      }
      for (const auto* node : stream.nodes.subspan(done, step.length)) {
        take(1, [&](cl_event* event) {
          driver::check(enqueueInDriver(*node, queue, event), "the driver's enqueue call");
        });
        ++steps;
      }
    }
  } catch (const driver::Error&) {
    // What was refused comes first in the next run.
    if (done == 0) throw;
  }
  if (ticket->accepted() != done) ticket->mark(done);
  return ticket;
}

}  // namespace reprise::backend::merged
