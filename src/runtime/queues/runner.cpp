#include "runtime/queues/runner.hpp"

#include <algorithm>
#include <utility>

#include "driver/calls.hpp"
#include "driver/info.hpp"
#include "runtime/context.hpp"
#include "runtime/loops/watcher.hpp"
#include "runtime/threads.hpp"

namespace reprise::runtime {
namespace {

// Some drivers' enqueue calls block once their queue is deep.
constexpr std::uint64_t kMostInDriver = 256;
constexpr std::uint64_t kEventEvery = 64;
constexpr cl_int kFailedWait = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

thread_local int stepsInProgress = 0;

cl_ulong timeOf(const driver::Event& event, cl_profiling_info name) {
  cl_ulong time = 0;
  driver::api().clGetEventProfilingInfo(event.get(), name, sizeof(time), &time, nullptr);
  return time;
}

// Moves the time of queueing to the device's clock, which read `deviceThen` when the host's read `hostThen`.
void setTimes(Event& event, cl_ulong hostThen, cl_ulong deviceThen, cl_ulong started, cl_ulong ended) {
  const cl_ulong queued = deviceThen - std::min(hostThen - event.times.queued, deviceThen);
  event.times = {std::min(queued, started), started, ended};
}

cl_int awaitInDriver(cl_event event) {
  const cl_int waited = driver::api().clWaitForEvents(1, &event);
  cl_int status = CL_COMPLETE;
  driver::api().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, nullptr);
  return status < 0 ? status : waited;
}

executor::Outcome outcomeOfCurrentException() {
  try {
    throw;
  } catch (const driver::Error& error) {
    return {error.code(), error.what()};
  } catch (const std::exception& error) {
    return {CL_OUT_OF_HOST_MEMORY, error.what()};
  }
}

}  // namespace

Runner::Runner(const Stream& stream, const Stream::Setup& setup, std::atomic<cl_int>& failure)
    : stream_(stream),
      setup_(setup),
      context_(driver::Context::retain(setup.context)),
      failure_(failure),
      staging_(setup.context, setup.device) {}

bool Runner::isCallersThread() { return stepsInProgress != 0; }

void Runner::take(std::unique_ptr<Chunk> chunk) {
  chunk_ = std::move(chunk);
  next_ = 0;
  piece_.forget();
}

void Runner::open() {
  if (queue_) return;
  queue_ = driver::createQueue(setup_.context, setup_.device, setup_.profiles ? CL_QUEUE_PROFILING_ENABLE : 0);
}

std::unique_ptr<Chunk> Runner::step() noexcept {
  ++stepsInProgress;
  const bool canStart = chunk_ && next_ < chunk_->commands.size() && started_ - finished_ < kMostInDriver;
  if (canStart) {
    advance();
  } else if (started_ != finished_) {
    retire();
  }
  // The driver keeps what its own queue needs.
  auto emptied = chunk_ && next_ == chunk_->commands.size() ? std::move(chunk_) : nullptr;
  if (emptied) emptied->clear();
  --stepsInProgress;
  return emptied;
}

bool Runner::mustWaitForEarlier(const Chunk::Command& command) const {
  const auto isElsewhere = [&](const EventReference& wait) { return !wait.isMetIn(stream_); };
  if (command.kind == Chunk::Kind::Job || std::ranges::any_of(chunk_->waitsOf(command), isElsewhere)) return true;
  if (command.kind != Chunk::Kind::Read && command.kind != Chunk::Kind::Write) return false;
  return !staging_.admits(chunk_->transfers[command.index]);
}

bool Runner::awaitList(const Chunk::Command& command) const {
  return std::ranges::all_of(chunk_->waitsOf(command), [&](const EventReference& wait) {
    if (wait.isMetIn(stream_)) return true;
    return (wait.own() != nullptr ? wait.own()->wait() : awaitInDriver(wait.get())) >= 0;
  });
}

void Runner::advance() {
  auto& command = chunk_->commands[next_];
  const bool idle = started_ == finished_;
  if (!idle && mustWaitForEarlier(command)) return retire();
  try {
    if (!awaitList(command)) return endWithoutRunning(kFailedWait);
    checkpoint();
    // Alone in the driver's queue, a marker has nothing to wait for.
    const bool isTimed = setup_.profiles && command.event.get() != nullptr;
    if (command.kind == Chunk::Kind::Marker && idle && !isTimed) return endWithoutRunning(CL_COMPLETE);
    open();
    if (command.kind == Chunk::Kind::Job) return runJob(command);
    if (command.kind == Chunk::Kind::Launch && setup_.loops) {
      if (piece_.startsAt(*setup_.loops, *chunk_, next_, stream_)) return idle ? runPiece() : retire();
      setup_.loops->noteUnfused(chunk_->view(chunk_->launches[command.index]));
    }
    submit(command);
  } catch (...) {
    if (started_ != finished_) return retire();
    const auto outcome = outcomeOfCurrentException();
    fail(outcome.status, "a command that the layer had held back failed: " + outcome.message);
    endWithoutRunning(outcome.status);
  }
}

void Runner::endWithoutRunning(cl_int status) {
  auto& command = chunk_->commands[next_++];
  if (command.kind == Chunk::Kind::Job) chunk_->jobs[command.index] = nullptr;
  if (auto* const event = command.event.own()) event->setStatus(status);
  finished_ = ++started_;
}

void Runner::fail(cl_int status, const std::string& message) {
  cl_int none = CL_SUCCESS;
  failure_.compare_exchange_strong(none, status);
  if (!message.empty()) reportError(setup_.context, message);
}

cl_int Runner::enqueue(const Chunk::Command& command, Flight& flight, cl_event* event) {
  const auto& api = driver::api();
  auto* const queue = queue_.get();
  if (command.kind == Chunk::Kind::Marker) {
    return event == nullptr ? CL_SUCCESS : api.clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
  }
  if (command.kind == Chunk::Kind::Launch) {
    const auto& launch = chunk_->launches[command.index];
    return launch.target->kernel->enqueue(*launch.target, queue, chunk_->view(launch), event);
  }
  const auto& t = chunk_->transfers[command.index];
  if (command.kind == Chunk::Kind::Copy) {
    return api.clEnqueueCopyBuffer(queue, t.from, t.to, t.fromOffset, t.toOffset, t.size, 0, nullptr, event);
  }
  if (command.kind == Chunk::Kind::Fill) {
    return api.clEnqueueFillBuffer(queue, t.to, t.pattern.data(), t.patternSize, t.toOffset, t.size, 0, nullptr, event);
  }
  flight.staged = true;
  return staging_.enqueue(queue, t, event);
}

void Runner::submit(Chunk::Command& command) {
  Flight flight;
  flight.ticket = started_ + 1;
  const bool observed = command.event.own() != nullptr && command.event.own()->isObserved();
  const bool touchesHost = command.kind == Chunk::Kind::Read || command.kind == Chunk::Kind::Write;
  const bool followed = observed || touchesHost || flight.ticket % kEventEvery == 0;
  if (setup_.profiles) flight.hostQueued = hostNanoseconds();
  cl_event done = nullptr;
  driver::check(enqueue(command, flight, followed ? &done : nullptr), "the driver's enqueue call");
  ++next_;
  ++started_;
  if (!followed) return;
  flight.done = driver::Event::adopt(done);
  flight.event = std::move(command.event);
  flights_.push_back(std::move(flight));
}

void Runner::retire() {
  if (flights_.empty()) {
    const cl_int status = driver::api().clFinish(queue_.get());
    if (status != CL_SUCCESS) fail(status, "a command failed on the device, with error " + std::to_string(status));
    finished_ = started_;
    return;
  }
  const auto flight = std::move(flights_.front());
  flights_.pop_front();
  driver::api().clFlush(queue_.get());
  const cl_int status = awaitInDriver(flight.done.get());
  if (flight.staged) staging_.retire(status == CL_COMPLETE);
  if (status < 0) fail(status, "a command failed on the device, with error " + std::to_string(status));
  if (auto* const event = flight.event.own()) {
    if (setup_.profiles) {
      const auto started = std::max(timeOf(flight.done, CL_PROFILING_COMMAND_START), lastEnded_);
      lastEnded_ = std::max(timeOf(flight.done, CL_PROFILING_COMMAND_END), started);
      setTimes(*event, flight.hostQueued, timeOf(flight.done, CL_PROFILING_COMMAND_QUEUED), started, lastEnded_);
    }
    event->setStatus(status);
  }
  finished_ = flight.ticket;
}

// A body that succeeds leaves the queue empty. The commands share the time that all of them took.
template <class Body>
void Runner::runWhole(std::size_t commands, Body body) {
  const auto mark = [&] {
    cl_event marker = nullptr;
    if (setup_.profiles) {
      driver::check(driver::api().clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &marker), "A marker");
    }
    return driver::Event::adopt(marker);
  };
  if (!executor_) executor_.emplace(setup_.context, setup_.device);
  const auto hostBefore = hostNanoseconds();
  driver::Event before;
  driver::Event after;
  executor::Outcome outcome;
  try {
    before = mark();
    outcome = body(JobContext{queue_.get(), *executor_});
    after = mark();
  } catch (...) {
    outcome = outcomeOfCurrentException();
  }
  if (after || outcome.status < 0) driver::api().clFinish(queue_.get());
  if (outcome.status < 0) fail(outcome.status, outcome.message);

  const cl_ulong queued = after ? timeOf(before, CL_PROFILING_COMMAND_QUEUED) : 0;
  const cl_ulong first = after ? std::max({timeOf(before, CL_PROFILING_COMMAND_END), queued, lastEnded_}) : 0;
  if (after) lastEnded_ = std::max(timeOf(after, CL_PROFILING_COMMAND_END), first + commands);
  const cl_ulong each = (lastEnded_ - first) / commands;
  for (std::size_t i = 0; i < commands && chunk_->events != 0; ++i) {
    auto* const event = chunk_->commands[next_ + i].event.own();
    if (event == nullptr) continue;
    if (after) setTimes(*event, hostBefore, queued, first + i * each, first + (i + 1) * each);
    event->setStatus(std::min(outcome.status, CL_COMPLETE));
  }
  next_ += commands;
  finished_ = started_ += commands;
}

void Runner::runJob(Chunk::Command& command) {
  if (auto* const event = command.event.own()) event->setStatus(CL_RUNNING);
  runWhole(1, [&](const JobContext& context) {
    // What the job holds must outlast what it has enqueued.
    const auto job = std::exchange(chunk_->jobs[command.index], nullptr);
    auto outcome = job(context);
    if (const cl_int status = driver::api().clFinish(context.queue); status != CL_SUCCESS && outcome.status >= 0) {
      outcome = {status, "a command failed on the device, with error " + std::to_string(status)};
    }
    return outcome;
  });
  // There may be many streams of jobs, and each arena is as large as the budget.
  if (!setup_.loops) executor_.reset();
}

void Runner::runPiece() {
  runWhole(piece_.commands(), [&](const JobContext& context) { return piece_.run(*chunk_, context); });
  piece_.forget();
}

}  // namespace reprise::runtime
