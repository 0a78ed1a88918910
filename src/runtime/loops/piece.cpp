#include "runtime/loops/piece.hpp"

#include <algorithm>

#include "executor/executor.hpp"
#include "runtime/loops/watcher.hpp"
#include "runtime/threads.hpp"

namespace reprise::runtime {
namespace {

// Swapped buffers double a period of 64 kernels.
constexpr std::size_t kLongestPeriod = 128;
constexpr std::size_t kSampledLaunches = 128;

}  // namespace

void Piece::forget() {
  loop_.reset();
  isReady_ = false;
  noneBefore_ = 0;
}

bool Piece::belongs(const LaunchView& launch) const {
  if (fusion_ == nullptr) return loop_->contains(launch.routine);
  if (fusion_->entryFor(launch)) return true;
  if (launches_.size() < kShortestRun && loop_->contains(launch.routine)) loop_->leaveOut(launch);
  return false;
}

// The device is idle meanwhile, so a repeated launch must cost next to nothing.
void Piece::gather(const Chunk& chunk, const Stream& stream, std::size_t most) {
  const auto isMet = [&](const EventReference& wait) { return wait.isMetIn(stream); };
  for (auto at = end_; at < chunk.commands.size() && launches_.size() < most; ++at) {
    const auto& command = chunk.commands[at];
    if (command.waitCount != 0 && !std::ranges::all_of(chunk.waitsOf(command), isMet)) return;
    if (command.kind == Chunk::Kind::Marker) continue;
    if (command.kind != Chunk::Kind::Launch) return;
    if (!checked_[command.index]) {
      if (!belongs(chunk.view(chunk.launches[command.index]))) return;
      checked_[command.index] = true;
    }
    launches_.push_back(command.index);
    end_ = at + 1;
  }
}

void Piece::shorten(const Chunk& chunk, std::size_t launches) {
  for (; launches_.size() > launches; launches_.pop_back()) {
    while (chunk.commands[--end_].kind != Chunk::Kind::Launch) continue;
  }
}

// The launches repeat exactly with the period that this returns, or it is their number.
std::size_t Piece::period() const {
  for (std::size_t period = 1; period <= std::min(kLongestPeriod, launches_.size() / 2); ++period) {
    if (std::equal(launches_.begin() + period, launches_.end(), launches_.begin())) return period;
  }
  return launches_.size();
}

void Piece::pack(const Chunk& chunk) {
  builder_.clear();
  auto& batch = builder_.batch;
  batch.checkpoint = checkpoint;
  const auto body = period();
  for (std::size_t i = 0; i < body; ++i) {
    const auto launch = chunk.view(chunk.launches[launches_[i]]);
    if (!builder_.add(fusion_->executable(), *fusion_->entryFor(launch), launch)) return shorten(chunk, i);
  }
  batch.loop.iterations = launches_.size() / body;
  batch.loop.moreLaunches = launches_.size() % body;
}

bool Piece::startsAt(LoopWatcher& loops, const Chunk& chunk, std::size_t first, const Stream& stream) {
  if (isReady_ && first == first_) return true;
  isReady_ = false;
  if (first < noneBefore_ || chunk.commands.size() - first < kShortestRun) return false;
  loop_ = loops.loopOf(chunk.launches[chunk.commands[first].index].target->routine.get());
  if (!loop_) return false;
  fusion_ = loop_->fusion();
  first_ = end_ = first;
  launches_.clear();
  checked_.assign(chunk.launches.size(), false);

  gather(chunk, stream, kSampledLaunches);
  noneBefore_ = end_;
  if (launches_.size() < kShortestRun) return false;
  std::uint64_t items = 0;
  for (const auto index : launches_) {
    const auto& range = chunk.launches[index].range;
    items += std::uint64_t{range.items[0]} * range.items[1] * range.items[2];
  }
  items /= launches_.size();
  scale_ = Loop::scaleOf(items, launches_.size());
  const auto choice = loop_->choose(scale_, Loop::scaleOf(items, loops.runLength()));
  way_ = choice.way;
  if (way_ == Loop::Way::Unfused || (way_ == Loop::Way::Fused && fusion_ == nullptr)) return false;
  gather(chunk, stream, choice.mostLaunches);
  shorten(chunk, choice.mostLaunches);
  if (way_ == Loop::Way::Fused) pack(chunk);
  isReady_ = launches_.size() >= kShortestRun;
  return isReady_;
}

executor::Outcome Piece::run(const Chunk& chunk, const JobContext& context) {
  const auto began = hostNanoseconds();
  executor::Outcome outcome;
  if (way_ == Loop::Way::Fused) {
    try {
      outcome = context.executor.run(fusion_->executable(), builder_.batch, context.queue);
    } catch (const driver::Error& error) {
      outcome = {error.code(), std::string("fused launches failed: ") + error.what()};
    }
    if (outcome.status < 0) loop_->abandon(outcome.message);
  } else {
    for (const auto index : launches_) {
      const auto& launch = chunk.launches[index];
      driver::check(launch.target->kernel->enqueue(*launch.target, context.queue, chunk.view(launch), nullptr),
                    "clEnqueueNDRangeKernel, for a launch that the layer had held back,");
    }
    driver::check(driver::api().clFinish(context.queue), "clFinish");
  }
  if (outcome.status >= 0)
    loop_->noteTime(scale_, way_, launches_.size(), static_cast<double>(hostNanoseconds() - began));
  return outcome;
}

}  // namespace reprise::runtime
