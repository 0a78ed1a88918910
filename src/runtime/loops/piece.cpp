#include "runtime/loops/piece.hpp"

#include <algorithm>
#include <cstring>

#include "executor/executor.hpp"
#include "runtime/loops/watcher.hpp"
#include "runtime/threads.hpp"

namespace reprise::runtime {
namespace {

// Swapped buffers double a period of 64 kernels.
constexpr std::size_t kLongestPeriod = 128;
constexpr std::size_t kSampledLaunches = 128;

bool areSame(const Chunk& chunk, const Chunk::Launch& a, const Chunk::Launch& b) {
  const auto* arguments = chunk.arguments.data();
  const auto* wide = chunk.wide.data();
  return a.target->routine == b.target->routine && a.range == b.range && a.wideBytes == b.wideBytes &&
         std::equal(arguments + a.firstArgument, arguments + a.firstArgument + a.argumentCount,
                    arguments + b.firstArgument) &&
         (a.wideBytes == 0 || std::memcmp(wide + a.firstWide, wide + b.firstWide, a.wideBytes) == 0);
}

}  // namespace

void Piece::forget() {
  loop_.reset();
  commands_ = noneBefore_ = 0;
}

std::size_t Piece::countLaunches(const Chunk& chunk, const Stream& stream, std::size_t most) {
  std::size_t launches = 0;
  for (auto at = first_; at < chunk.commands.size() && launches < most; ++at) {
    const auto& command = chunk.commands[at];
    if (!std::ranges::all_of(chunk.waitsOf(command), [&](const auto& wait) { return wait.isMetIn(stream); })) break;
    if (command.kind == Chunk::Kind::Marker) continue;
    if (command.kind != Chunk::Kind::Launch) break;
    const auto launch = chunk.view(chunk.launches[command.index]);
    if (fusion_ != nullptr ? !fusion_->entryFor(launch) : !loop_->contains(launch.routine)) {
      if (fusion_ != nullptr && launches < kShortestRun && loop_->contains(launch.routine)) {
        loop_->leaveOut(launch);
      }
      break;
    }
    ++launches;
  }
  return launches;
}

// The launches repeat exactly with the period that this returns, or it is their number.
std::size_t Piece::period(const Chunk& chunk) const {
  const auto* launches = chunk.launches.data() + firstLaunch_;
  for (std::size_t period = 1; period <= std::min(kLongestPeriod, launches_ / 2); ++period) {
    std::size_t at = period;
    while (at < launches_ && areSame(chunk, launches[at], launches[at - period])) ++at;
    if (at == launches_) return period;
    // Any period that outlasted this one would have made it last too.
    if (at > period + kLongestPeriod) break;
  }
  return launches_;
}

void Piece::pack(const Chunk& chunk) {
  builder_.clear();
  auto& batch = builder_.batch;
  batch.checkpoint = checkpoint;
  const auto body = period(chunk);
  for (std::size_t i = 0; i < body; ++i) {
    const auto launch = chunk.view(chunk.launches[firstLaunch_ + i]);
    if (!builder_.add(fusion_->executable(), *fusion_->entryFor(launch), launch)) {
      launches_ = i;
      return;
    }
  }
  batch.loop.iterations = launches_ / body;
  batch.loop.moreLaunches = launches_ % body;
}

void Piece::countCommands(const Chunk& chunk) {
  if (chunk.commands.size() - first_ == chunk.launches.size() - firstLaunch_) {
    commands_ = launches_;
    return;
  }
  for (std::size_t left = launches_; left != 0; ++commands_) {
    if (chunk.commands[first_ + commands_].kind == Chunk::Kind::Launch) --left;
  }
}

bool Piece::startsAt(LoopWatcher& loops, const Chunk& chunk, std::size_t first, const Stream& stream) {
  if (commands_ != 0 && first == first_) return true;
  commands_ = 0;
  first_ = first;
  firstLaunch_ = chunk.commands[first].index;
  if (firstLaunch_ < noneBefore_ || chunk.launches.size() - firstLaunch_ < kShortestRun) return false;
  loop_ = loops.loopOf(chunk.launches[firstLaunch_].target->routine.get());
  if (!loop_) return false;
  fusion_ = loop_->fusion();

  launches_ = countLaunches(chunk, stream, kSampledLaunches);
  noneBefore_ = firstLaunch_ + launches_;
  if (launches_ < kShortestRun) return false;
  std::uint64_t items = 0;
  for (const auto& launch : std::span(chunk.launches).subspan(firstLaunch_, launches_)) {
    items += std::uint64_t{launch.range.items[0]} * launch.range.items[1] * launch.range.items[2];
  }
  scale_ = Loop::scaleOf(items / launches_, launches_);
  const auto choice = loop_->choose(scale_);
  way_ = choice.way;
  if (way_ == Loop::Way::Unfused || (way_ == Loop::Way::Fused && fusion_ == nullptr)) return false;
  if (launches_ == kSampledLaunches) launches_ = countLaunches(chunk, stream, choice.mostLaunches);
  if (way_ == Loop::Way::Fused) pack(chunk);
  if (launches_ < kShortestRun) return false;
  countCommands(chunk);
  return true;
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
    for (const auto& launch : std::span(chunk.launches).subspan(firstLaunch_, launches_)) {
      driver::check(launch.target->kernel->enqueue(*launch.target, context.queue, chunk.view(launch), nullptr),
                    "clEnqueueNDRangeKernel, for a launch that the layer had held back,");
    }
    driver::check(driver::api().clFinish(context.queue), "clFinish");
  }
  if (outcome.status >= 0) loop_->noteTime(scale_, way_, launches_, static_cast<double>(hostNanoseconds() - began));
  return outcome;
}

}  // namespace reprise::runtime
