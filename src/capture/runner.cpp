#include "capture/runner.hpp"

#include <algorithm>
#include <thread>

#include "backend/driver_backend.hpp"
#include "runtime/context.hpp"
#include "runtime/kernels/kernel.hpp"
#include "support/clock.hpp"

namespace reprise::capture {
namespace {

// Some drivers' enqueue calls block once their queue is deep.
constexpr std::uint64_t kMostInDriver = 256;
constexpr std::size_t kLongestDriverRun = 64;
// A nap is so short that the driver cannot run out of work.
constexpr std::size_t kFewestFlightsForNap = 32;
constexpr std::chrono::microseconds kShortestFlight{2};
// After the application has been slower than the device.
constexpr std::uint64_t kCommandsWithoutLingering = 256;

thread_local int stepsInProgress = 0;

std::pair<cl_int, std::string> describeCurrentException() {
  try {
    throw;
  } catch (const driver::Error& error) {
    return {error.code(), error.what()};
  } catch (const std::exception& error) {
    return {CL_OUT_OF_HOST_MEMORY, error.what()};
  }
}

const graph::Node* markerNode() {
  static const auto* const kMarker = new graph::Node(graph::Marker{});
  return kMarker;
}

bool isObserved(const Command& command) { return command.event.own() != nullptr && command.event.own()->isObserved(); }

}  // namespace

Runner::Runner(runtime::Timeline& timeline, std::shared_ptr<Device> device, bool profiles)
    : timeline_(timeline), device_(std::move(device)), profiles_(profiles) {}

bool Runner::isCallersThread() { return stepsInProgress != 0; }

void Runner::take(std::vector<Command>& commands, std::vector<PendingRelease>& releases) {
  std::ranges::move(commands, std::back_inserter(commands_));
  commands.clear();
  std::ranges::copy(releases, std::back_inserter(releases_));
  releases.clear();
  while (!releases_.empty() && releases_.front().afterCommand <= started_) releases_.pop_front();
}

bool Runner::step(Leave leave) noexcept {
  ++stepsInProgress;
  const bool hasMoved =
      (started_ < finished_ + commands_.size() && start(leave)) || (!flights_.empty() && advanceOldest(leave.mayBlock));
  if (flights_.empty() && (commands_.empty() || !hasMoved)) workspace_.reset();
  --stepsInProgress;
  return hasMoved;
}

// Markers are passed over, and end with the node after them.
void Runner::extend(std::size_t count) {
  while (nodes_.size() < count && scanned_ < finished_ + commands_.size()) {
    const auto& next = command(scanned_ + 1);
    if (next.playback || awaitList(next, false) != CL_COMPLETE) return;
    ++scanned_;
    isObserved_ |= next.event.get() != nullptr;
    if (!next.node) continue;
    nodes_.push_back(next.node.get());
    numbers_.push_back(scanned_);
  }
}

std::span<const graph::Release> Runner::releases() {
  upcomingReleases_.clear();
  for (const auto& [afterCommand, serial] : releases_) {
    if (afterCommand > scanned_) break;
    const std::uint64_t position = std::ranges::upper_bound(numbers_, afterCommand) - numbers_.begin();
    upcomingReleases_.push_back({position, serial});
  }
  return upcomingReleases_;
}

// A marker at the end says that something waits for these nodes.
bool Runner::mayGrow() const {
  return mayLinger_ && started_ >= lingersFrom_ && numbers_.back() == finished_ + commands_.size();
}

cl_int Runner::awaitList(const Command& next, bool mayAwait) const {
  for (const auto& wait : next.waits) {
    cl_int status = runtime::statusSeenFrom(timeline_, wait.get());
    if (status > CL_COMPLETE && mayAwait) status = runtime::awaitEvent(wait.get());
    if (status != CL_COMPLETE) return status;
  }
  return CL_COMPLETE;
}

bool Runner::start(Leave leave) {
  const auto [mayBlock, mayAwait, mayLinger] = leave;
  mayLinger_ = mayLinger;
  auto& next = command(started_ + 1);
  const bool isIdle = flights_.empty();
  if (!isIdle && (!flights_.back().mayOverlap || started_ - finished_ >= kMostInDriver || next.playback)) return false;

  std::optional<plan::Plan> plan;
  try {
    const cl_int waited = playing_ ? CL_COMPLETE : awaitList(next, mayAwait && isIdle);
    if (waited > CL_COMPLETE || (waited < 0 && !isIdle)) return false;
    // Alone in the driver's queue, a marker has nothing to wait for.
    if (waited < 0 || (next.isMarker() && isIdle && !(profiles_ && isObserved(next)))) {
      endOldest(waited < 0 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE, {});
      return true;
    }
    if (!workspace_) workspace_ = device_->planner().resources().workspaces.lease(profiles_, mayBlock);
    if (!workspace_) return false;
    const bool isPlayback = next.playback != nullptr;
    plan = isPlayback ? planPlayback(*next.playback) : planNodes(next);
    return plan ? submit(*plan, mayBlock) : isPlayback;
  } catch (...) {
    return isIdle && recover(plan ? &*plan : nullptr);
  }
}

std::optional<plan::Plan> Runner::planNodes(Command& next) {
  nodes_.assign(1, next.node ? next.node.get() : markerNode());
  numbers_.assign(1, scanned_ = started_ + 1);
  isObserved_ = next.event.get() != nullptr;
  if (!next.node || driverIsNext_)
    return plan::Plan{backend::driverBackend(), {first(1), 0, 1}, plan::Driver, nullptr, 0};
  if (auto plan = plan::planForExecutor({first(1), 0, 1})) return plan;
  auto [plan, mostForDriver, patience] = plan::cutRun(device_->planner(), *this);
  if (patience != 0) return lingers(patience) ? std::nullopt : planNodes(next);
  lingersSince_ = 0;
  if (plan) return std::move(plan);
  if (flights_.empty() && at(plan::shortestFusedRun()) == nullptr) noteKeptUp(*next.node);
  return planForDriver(std::min(mostForDriver, kLongestDriverRun));
}

// Only the time in which the device is idle counts.
bool Runner::lingers(std::uint64_t patience) {
  const auto now = hostNanoseconds();
  if (lingersSince_ == 0 || !flights_.empty()) lingersSince_ = now;
  if (now - lingersSince_ < patience) return true;
  mayLinger_ = false;
  if (settings().fuse != Fuse::Always) lingersFrom_ = started_ + kCommandsWithoutLingering;
  return false;
}

void Runner::noteKeptUp(const graph::Node& next) {
  const auto now = hostNanoseconds();
  const auto commands = started_ - std::exchange(startedWhenIdle_, started_);
  const auto elapsed = static_cast<double>(now - std::exchange(idleAt_, now));
  const auto loop = device_->planner().loopOf(graph::functionOf(next));
  if (loop && loop->wantsBacklog() && settings().fuse != Fuse::Always) loop->noteKeptUp(commands, elapsed);
}

// Only a run's last command has an event of the driver's, so a run ends with one whose end matters.
plan::Plan Runner::planForDriver(std::size_t most) {
  const auto isPlain = [](const graph::Node* node) {
    const auto* launch = std::get_if<graph::Launch>(node);
    return launch != nullptr ? !launch->needsExecutor && launch->printfCalls == 0 : graph::functionOf(*node) != 0;
  };
  bool hasEvent = false;
  std::size_t count = 1;
  for (; count < most && isPlain(at(count - 1)) && at(count) != nullptr && isPlain(at(count)); ++count) {
    if (!hasEvent && isObserved(command(numbers_[count - 1]))) {
      hasEvent = true;
      most = std::min(most, profiles_ ? 0 : plan::countEndingTogether(device_->planner(), *this));
    }
    if (count >= most || numbers_[count] != numbers_[count - 1] + 1) break;
  }
  return {backend::driverBackend(), {first(count), 0, count}, plan::Driver, nullptr, 0};
}

bool Runner::followsLiveKernel(bool mayBlock) {
  auto* const ring = device_->ring();
  if (ring == nullptr || !ring->isActive()) return true;
  if (stop_ == 0) stop_ = ring->stop();
  return ring->waitAtMost(stop_, mayBlock ? ~std::uint64_t{0} : 0);
}

bool Runner::submit(plan::Plan plan, bool mayBlock) {
  Flight flight;
  flight.mayOverlap = !playing_ && !plan.loop && plan.backend == backend::driverBackend();
  if (!flights_.empty() && !(flight.mayOverlap && workspace_->staging.admits(*plan.run.body.front()))) return false;
  if (plan.way != plan::Live && !followsLiveKernel(mayBlock)) return false;
  stop_ = 0;

  if (profiles_ && !flight.mayOverlap && plan.way != plan::Live && !playing_) lastStamp_ = stamp();
  if (auto* const event = command(started_ + 1).event.own(); event != nullptr && !flight.mayOverlap && !plan.loop) {
    event->setStatus(CL_RUNNING);
  }
  for (std::size_t i = 0; plan.loop && i < plan.run.body.size(); ++i) {
    flight.isLaunch.push_back(std::holds_alternative<graph::Launch>(*plan.run.body[i]));
  }
  flight.began = hostNanoseconds();
  flight.ticket = plan.backend->submit(plan.run, *workspace_, isObserved_ && !playing_);
  driverIsNext_ = false;
  const auto count = flight.ticket->accepted().value_or(plan.run.size());
  if (!playing_) {
    flight.numbers.assign(numbers_.begin(), numbers_.begin() + count);
    flight.repeatsBody = plan.run.size() > plan.run.body.size();
  }
  started_ = playing_ ? started_ + 1 : flight.numbers.back();
  flight.plan = std::move(plan);
  flights_.push_back(std::move(flight));
  return true;
}

// Nothing of the refused run has started, so a slower backend can have the same nodes.
bool Runner::recover(const plan::Plan* refused) {
  const auto [status, cause] = describeCurrentException();
  if (workspace_) driver::Completion(workspace_->queue.get()).status(true);
  if (refused != nullptr && refused->way != plan::Driver) {
    refused->loop->noteRefusal(refused->way, cause);
    return true;
  }
  const auto* node =
      refused != nullptr ? &refused->run.recorded(refused->run.begin) : command(finished_ + 1).node.get();
  const bool mayRetry = refused != nullptr && refused->backend != backend::driverBackend();
  if (mayRetry && backend::driverBackend()->takes(*node) && !std::exchange(driverIsNext_, true)) return true;

  const auto* launch = std::get_if<graph::Launch>(node);
  const auto what =
      launch != nullptr ? "kernel '" + launch->kernel->kernel->name() + "'" : "a command that the layer had held back";
  fail(status, what + " failed: " + cause);
  driverIsNext_ = false;
  playing_ ? endPlayback(status) : endOldest(status, {});
  return true;
}

// Waking for each of many short launches would take a core from a CPU device.
bool Runner::hasEndedOrNaps(Flight& oldest) const {
  if (flights_.size() < kFewestFlightsForNap) return false;
  if (oldest.ticket->advance(false)) return true;
  std::this_thread::sleep_for(kShortestFlight * flights_.size());
  return false;
}

bool Runner::advanceOldest(bool mayBlock) {
  auto& flight = flights_.front();
  backend::Progress progress;
  bool isOver = true;
  try {
    isOver = (mayBlock && hasEndedOrNaps(flight)) || flight.ticket->advance(mayBlock);
    progress = flight.ticket->progress;
    if (playing_) notePlayed(flight, progress, isOver);
  } catch (...) {
    progress.ended = flight.told;
    const auto [status, cause] = describeCurrentException();
    progress.status = status;
    progress.message = "a command that the layer had held back failed: " + cause;
    driver::Completion(workspace_->queue.get()).status(true);
    isOver = true;
  }
  if (!isOver && progress.ended == flight.told) return mayBlock;
  if (isOver) {
    noteTime(flight, progress);
    flight.repeatsBody = false;
    flight.body.clear();
  }
  if (progress.status < 0) fail(progress.status, progress.message);

  if (playing_) {
    flight.told = progress.ended;
  } else {
    endNodes(flight, progress.ended, CL_COMPLETE);
    if (progress.status < 0) endNodes(flight, flight.numbers.size(), progress.status);
  }
  if (!isOver) return true;
  driverIsNext_ = progress.ended == 0 && progress.status >= 0;
  flights_.pop_front();
  // What a run has left undone starts anew. Only the last of several can have left anything.
  if (flights_.empty()) started_ = finished_;
  if (playing_ && progress.status < 0) endPlayback(progress.status);
  return true;
}

void Runner::noteTime(const Flight& flight, const backend::Progress& progress) const {
  const auto& [backend, run, way, loop, scale] = flight.plan;
  // The driver has then run some of the commands.
  if (way == plan::Live && device_->ring()->isBroken()) return loop->noteRefusal(way, device_->ring()->whyBroken());
  if (!loop || progress.ended == 0 || progress.status < 0) return;
  std::uint64_t launches = 0;
  for (std::size_t i = 0; i < flight.isLaunch.size(); ++i) {
    if (flight.isLaunch[i]) launches += (progress.ended + flight.isLaunch.size() - 1 - i) / flight.isLaunch.size();
  }
  loop->noteRun(scale, way, progress.ended, progress.fused.value_or(launches),
                static_cast<double>(hostNanoseconds() - flight.began));
}

// Where a backend has no times of its own, the commands share the time that all of them took.
void Runner::endNodes(Flight& flight, std::uint64_t count, cl_int status) {
  if (count == flight.told) return;
  const bool isTimed = profiles_ && status == CL_COMPLETE;
  const bool sharesTime = isTimed && !flight.mayOverlap && flight.plan.way != plan::Live;
  const auto before = lastStamp_;
  if (sharesTime) lastStamp_ = stamp();
  const cl_ulong each = std::max<cl_ulong>((lastStamp_.ended - before.ended) / (count - flight.told), 1);

  for (cl_ulong at = before.ended; flight.told < count; ++flight.told, at += each) {
    runtime::Times times{at, at + each, before.hostToDevice};
    if (isTimed && !sharesTime) times = flight.ticket->timesOf(flight.told).value_or(runtime::Times{});
    while (finished_ + 1 < flight.numbers[flight.told])
      endOldest(status, {times.started, times.started, times.hostToDevice});
    if (auto& node = commands_.front().node; flight.repeatsBody && node.use_count() != 0) {
      flight.body.push_back(std::move(node));
    }
    endOldest(status, times);
  }
}

void Runner::endOldest(cl_int status, const runtime::Times& times) {
  // What the command holds goes before its event ends.
  const auto event = std::move(commands_.front().event);
  freedBytes_ += commands_.front().bytes + commands_.front().nodeBytes;
  commands_.pop_front();
  started_ = std::max(started_, ++finished_);
  if (event.own() == nullptr) return;
  if (profiles_) {
    const auto started = std::max(times.started, lastEnded_);
    event.own()->setTimes({started, lastEnded_ = std::max(times.ended, started), times.hostToDevice});
  }
  event.own()->setStatus(status);
}

void Runner::fail(cl_int status, const std::string& message) {
  timeline_.noteFailure(status);
  if (!message.empty()) runtime::reportError(device_->planner().resources().context.get(), message);
}

// The present, on the driver's clock.
runtime::Times Runner::stamp() {
  const auto asked = hostNanoseconds();
  driver::Completion marker(workspace_->clockQueue.get());
  marker.status(true);
  if (marker.event() == nullptr) return lastStamp_;
  const auto queued = driver::timeOf(marker.event(), CL_PROFILING_COMMAND_QUEUED);
  const auto now = std::max({driver::timeOf(marker.event(), CL_PROFILING_COMMAND_END), queued, lastStamp_.ended});
  return {now, now, static_cast<std::int64_t>(queued - asked)};
}

}  // namespace reprise::capture
