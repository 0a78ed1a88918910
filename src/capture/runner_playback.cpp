// The runner's way through an enqueued command buffer, which takes as many runs as its loop needs.
#include <limits>

#include "backend/driver_backend.hpp"
#include "backend/queued_ticket.hpp"
#include "capture/runner.hpp"
#include "runtime/kernels/kernel.hpp"

namespace reprise::capture {
namespace {

void countLaunches(const Playback& playback, std::uint64_t iterations) {
  std::uint64_t launches = 0;
  for (const auto* node : playback.sequence->body) {
    const auto* launch = std::get_if<graph::Launch>(node);
    if (launch == nullptr) continue;
    launch->kernel->function->record().replayed.add(iterations);
    launches += iterations;
  }
  if (const auto& loop = playback.sequence->loop) loop->record().replayed.add(launches);
}

}  // namespace

// Empty if the playback has ended.
std::optional<plan::Plan> Runner::planPlayback(Playback& playback) {
  const auto& [nodes, body, loop, hasAllArguments] = *playback.sequence;
  auto& progress = *playback.progress;
  if (!playing_) {
    playing_.emplace(Playing{}).iterations = playback.iterations.exchange(0);
    // Half of the range is left for the records that count iterations.
    const auto most = std::numeric_limits<std::uint64_t>::max() / 2 / std::max<std::size_t>(body.size(), 1);
    playing_->end = std::min(playing_->iterations, most) * body.size();
    if (profiles_) playing_->times = stamp();
    if (auto* const event = command(started_ + 1).event.own()) event->setStatus(CL_RUNNING);
    if (body.empty() && playing_->iterations != 0 && !progress.cancelled) {
      followsLiveKernel(true);
      playing_->flagIsSet = backend::readFlag(workspace_->queue.get(), playback.repetition);
      progress.iterations = playing_->flagIsSet ? 1 : playing_->iterations;
    }
  }

  // The iteration that has begun runs to its end.
  const auto position = playing_->position;
  if (position == playing_->end || playing_->flagIsSet || (progress.cancelled && position % body.size() == 0)) {
    endPlayback(CL_COMPLETE);
    return std::nullopt;
  }
  const graph::Run rest{body, position, playing_->end, &playback.repetition};
  if (driverIsNext_) {
    return plan::Plan{
        backend::driverBackend(), {body, position, position + 1, rest.repetition}, plan::Driver, nullptr, 0};
  }
  return plan::cutIterations(device_->planner(), loop, rest);
}

void Runner::notePlayed(const Flight& flight, backend::Progress& progress, bool isOver) {
  const auto& playback = *commands_.front().playback;
  const auto& run = flight.plan.run;
  const auto before = std::exchange(playing_->position, run.begin + progress.ended) / run.body.size();
  const auto iterations = playing_->position / run.body.size();
  const bool isFused = flight.plan.way != plan::Driver;
  const bool endsIteration = progress.ended != 0 && playing_->position % run.body.size() == 0;
  if (isOver && endsIteration && progress.status >= 0) {
    playing_->flagIsSet =
        isFused ? progress.flagIsSet : backend::readFlag(workspace_->queue.get(), playback.repetition);
  }
  playback.progress->iterations = iterations;
  if (isFused) playback.progress->fused += iterations - before;
}

void Runner::endPlayback(cl_int status) {
  auto [position, end, iterations, flagIsSet, times] = *std::exchange(playing_, std::nullopt);
  const auto& playback = *commands_.front().playback;
  auto& progress = *playback.progress;
  if (status >= 0) {
    const cl_uint unflagged =
        progress.iterations == iterations ? CL_LOOP_REACHED_MAX_REPRISE : CL_LOOP_CANCELLED_REPRISE;
    progress.ending = flagIsSet ? CL_LOOP_FLAG_SET_REPRISE : unflagged;
    if (profiles_) times.ended = std::max(stamp().ended, times.started + 1);
  }
  countLaunches(playback, progress.iterations);
  endOldest(status, times);
}

}  // namespace reprise::capture
