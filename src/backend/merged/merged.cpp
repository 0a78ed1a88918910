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

struct Periodicity {
  std::size_t period = 0;  // 0 if there is none.
  std::size_t before = 0;  // Launches, until a period starts.
};

// How many arrays would have to be stored, were the chain cut before this launch.
std::size_t arraysAcross(const Chain& chain, std::size_t cut) {
  return std::ranges::count_if(chain.arrays(), [&](const Chain::Array& array) {
    return array.region.writes && array.firstUse < cut && cut <= array.lastUse;
  });
}

// Periods start at the same launch in every run, and so do the kernels that hold them.
Periodicity periodicityOf(const Stream& stream, std::size_t first, std::size_t longest) {
  const Chain chain(stream, first, kLookAhead);
  // The first launches lack the history of their arrays.
  const auto skipped = chain.links().size() / 3;
  std::vector<std::uint64_t> signatures;
  for (const auto& link : std::span(chain.links()).subspan(skipped)) signatures.push_back(link.signature);
  const std::span all(signatures);
  for (std::size_t period = 1; period <= std::min(longest, all.size() / 2); ++period) {
    if (!std::ranges::equal(all.subspan(period), all.first(all.size() - period))) continue;
    const auto rank = [&](std::size_t phase) {
      return std::pair(arraysAcross(chain, skipped + phase), std::vector(&all[phase], &all[phase] + period));
    };
    std::size_t least = 0;
    for (std::size_t phase = 1; phase < period; ++phase) least = rank(phase) < rank(least) ? phase : least;
    return {period, (skipped + least) % period};
  }
  return {};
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

bool Merged::hasRequested() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(known_, &Known::isRequested);
}

std::shared_ptr<const Kernel> Merged::sight(const Shape& shape, std::size_t period, bool isSure) const {
  std::unique_lock lock(mutex_);
  auto known = std::ranges::find(known_, shape, &Known::shape);
  if (known == known_.end()) {
    if (known_.size() == 2 * kMostKernels) known_.erase(std::ranges::find(known_, false, &Known::isRequested));
    known = known_.insert(known_.end(), {shape, 0, 0, false, nullptr});
  }
  if (period != 0) known->period = period;
  const bool isDue = ++known->sightings >= kSightingsForKernel || isSure || settings().fuse == Fuse::Always;
  const bool hasRoom = std::cmp_less(std::ranges::count(known_, true, &Known::isRequested), kMostKernels);
  if (isDue && hasRoom && !std::exchange(known->isRequested, true)) {
    lock.unlock();
    request_(shape);
    lock.lock();
  }
  return known->kernel;
}

Merged::Step Merged::knownStep(const Chain& chain, bool orPeriodic) const {
  const std::lock_guard lock(mutex_);
  std::array<std::optional<Shape>, kMostLaunches + 1> shapes;
  const Known* best = nullptr;
  const auto rank = [](const Known& it) {
    return std::tuple(it.kernel != nullptr, it.shape.launches.size(), kMostArrays - it.shape.stored.count());
  };
  for (const auto& known : known_) {
    const auto length = known.shape.launches.size();
    const bool counts = known.kernel || (orPeriodic && known.period != 0);
    if (!counts || length > chain.fitting() || (best != nullptr && rank(known) <= rank(*best)) ||
        !std::ranges::equal(known.shape.launches, std::span(chain.links()).first(length), {}, &Shape::Launch::entry,
                            &Chain::Link::entry)) {
      continue;
    }
    if (!shapes[length]) shapes[length] = chain.shape(length);
    if (known.shape.serves(*shapes[length])) best = &known;
  }
  if (best == nullptr) return {};
  const auto length = best->shape.launches.size();
  return {length, best->kernel, best->shape.stored == shapes[length]->stored ? best->period : 0};
}

Merged::Step Merged::bestStep(const Stream& stream, std::size_t first, const Chain& chain) const {
  const auto fitting = chain.fitting();
  if (fitting < 2) return {};
  if (auto known = knownStep(chain, true); known.period != 0) return known;
  const auto [period, before] = fitting < chain.links().size() ? periodicityOf(stream, first, fitting) : Periodicity{};
  if (period == 0 || before != 0) {
    const auto length = period == 0 ? fitting : before;
    return {length, length < 2 ? nullptr : sight(chain.shape(length), 0, false), 0};
  }
  // A kernel for one period serves what is left at a chain's end, however much that is.
  const auto length = fitting - fitting % period, shortest = std::max<std::size_t>(period, 2);
  auto kernel = sight(chain.shape(length), period, true);
  if (shortest < length && settings().fuse != Fuse::Always) sight(chain.shape(shortest), 0, true);
  return {length, std::move(kernel), period};
}

void Merged::survey(const graph::Run& run, const ObstacleListener& onObstacle) const {
  const graph::Unrolled unrolled(run, run.size());
  const Stream stream{*fusion_, *layout_, unrolled.nodes(), run.releases};
  for (std::size_t first = 0; first < stream.nodes.size();) {
    const Chain chain(stream, first, kMostLaunches + 1);
    const auto end = first + chain.links().size();
    if (chain.obstacle() != nullptr) onObstacle(*stream.nodes[end], chain.obstacle());
    if (first != 0 && end == stream.nodes.size() && run.repetition == nullptr && run.size() > kLookAhead) return;
    first += bestStep(stream, first, chain).length;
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
    // Until `covered`, the best kernel is not ready, and any other will do.
    std::size_t covered = 0;
    for (std::size_t steps = 0; done < stream.nodes.size() && (steps < kMostSteps || run.repetition != nullptr);
         ++steps) {
      const Chain chain(stream, done, kMostLaunches + 1);
      // The next run will see how the chain goes on, and which of its arrays are released.
      const bool mayGoOn = done + chain.links().size() == stream.nodes.size() && run.repetition == nullptr;
      if (mayGoOn && done != 0 && done >= covered) break;
      auto step = done < covered ? Step{} : bestStep(stream, done, chain);
      covered = std::max(covered, done + step.length);
      if (!step.kernel) step = knownStep(chain, false);
      take(step.length, [&](cl_event* event) {
        step.kernel ? step.kernel->enqueue(*layout_, chain, step.length, queue, event)
                    : driver::check(enqueueInDriver(*stream.nodes[done], queue, event), "the driver's enqueue call");
      });
      fused += step.kernel ? step.length : 0;
      if (steps == 0) driver::api().clFlush(queue);
    }
  } catch (const driver::Error&) {
    // What was refused comes first in the next run.
    if (done == 0) throw;
  }
  if (ticket->accepted() != done) ticket->mark(done);
  return ticket;
}

}  // namespace reprise::backend::merged
