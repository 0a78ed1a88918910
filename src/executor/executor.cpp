#include "executor/executor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>

#include "driver/calls.hpp"
#include "executor/faults.hpp"
#include "executor/observation.hpp"
#include "executor/prints.hpp"
#include "support/log.hpp"

namespace reprise::executor {
namespace {

using namespace device;
using driver::api;
using driver::download;
using driver::upload;

constexpr std::size_t kScheduleAt = offsetof(__rp_control, schedule);

}  // namespace

cl_mem Executor::reserve(Storage& storage, std::size_t bytes, const char* purpose) {
  if (bytes <= storage.bytes) return storage.memory.get();
  storage = {};
  cl_int status = CL_SUCCESS;
  storage.memory = driver::Memory::adopt(api().clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status));
  if (status != CL_SUCCESS) {
    throw driver::Error(status, fmt::format("the driver could not allocate {} for {}", formatBytes(bytes), purpose));
  }
  storage.bytes = bytes;
  return storage.memory.get();
}

Dispatcher::Memory Executor::prepare(const ExecutorLayout& layout, const Batch& batch) {
  commandList_.write(layout, batch);
  const auto budget = settings().memory;
  const auto slots = layout.slotsWithin(budget);
  // The whole budget, so that programs whose records differ in size share one allocation.
  const std::uint64_t shared = layout.usesRuntime ? std::min(budget, layout.traits.largestBuffer) : 0;
  const auto arenaBytes = std::max({shared, std::uint64_t{slots} * layout.bytesPerLaunch(),
                                    std::uint64_t{slots} * layout.slotBytes + __RP_LOOK_AHEAD_BYTES});
  return {.control = controlBuffer(std::bit_ceil(commandList_.bytes().size() + __RP_LOOK_AHEAD_BYTES)),
          .arena = reserve(arena_, arenaBytes, "pending launches; lower REPRISE_MEMORY"),
          .trace = reserve(trace_, traceAndPrintBytes(layout), "the trace and printf"),
          .slots = slots};
}

BatchRun::BatchRun(Executor& executor, const Executable& executable, const Batch& batch, cl_command_queue queue)
    : executable_(executable),
      batch_(batch),
      commandList_(executor.commandList_),
      queue_(queue),
      workspace_(executable.lease()),
      memory_(executor.prepare(executable.layout(), batch)),
      dispatcher_(executable, *workspace_, batch, memory_, queue),
      completion_(queue),
      planned_(commandList_.schedule().plan.remaining) {
  commandList_.schedule().plan.segment = workspace_->segment;
  std::ranges::copy(workspace_->states, commandList_.entryStates().begin());
  upload(queue, memory_.control, 0, commandList_.bytes());
  if (executable.layout().keepsPrints) clearPrints(executable.layout(), memory_.trace, queue);
  dispatcher_.plan(std::chrono::nanoseconds(std::chrono::steady_clock::now() - began_).count());
}

std::span<std::byte> BatchRun::status() const {
  return commandList_.bytes().subspan(kScheduleAt, sizeof(__rp_schedule) + commandList_.entryStates().size_bytes());
}

// An iteration may end in a record that is no launch.
std::uint64_t BatchRun::launchesAmong(std::uint64_t records) const {
  const std::uint64_t launches = batch_.launches.size();
  return records / commandList_.period() * launches + std::min(records % commandList_.period(), launches);
}

bool BatchRun::advance(bool mayBlock) {
  if (!mayBlock && completion_.status(false) > CL_COMPLETE) return false;
  download(queue_, memory_.control, kScheduleAt, status());
  if (executable_.layout().keepsPrints) printWhatWasKept(executable_, memory_.trace, queue_);
  const bool isOver = commandList_.schedule().step.action == __RP_FINISH;
  isOver ? conclude() : resume();
  return isOver;
}

void BatchRun::resume() {
  auto& schedule = commandList_.schedule();
  const auto begun = planned_ - schedule.plan.remaining;
  // A launch whose descendants have failed has not ended well.
  if (!schedule.counters.fault && !schedule.counters.exhausted) {
    outcome_.launches = launchesAmong(begun - schedule.plan.busy);
  }

  const std::uint64_t elapsed = std::chrono::nanoseconds(std::chrono::steady_clock::now() - began_).count();
  const auto end = roundUp(std::max<std::uint64_t>(begun, 1), commandList_.period());
  if (elapsed > __RP_SLICE_NANOSECONDS && end < planned_) {
    planned_ = end;
    schedule.plan.remaining = end - begun;
    upload(queue_, memory_.control, kScheduleAt, status());
  }
  if (schedule.step.action != __RP_PAUSE) {
    dispatcher_.wave(schedule.step);
    ++waves_;
  }
  dispatcher_.plan(elapsed);
  completion_ = driver::Completion(queue_);
}

void BatchRun::conclude() {
  const auto& layout = executable_.layout();
  const auto& schedule = commandList_.schedule();
  const auto states = commandList_.entryStates();
  workspace_->segment = schedule.plan.segment;
  for (std::size_t entry = 0; entry < states.size(); ++entry) workspace_->states[entry].cost = states[entry].cost;

  const auto done = planned_ - schedule.plan.remaining;
  if (done != 0) {
    const auto last = std::min<std::size_t>((done - 1) % commandList_.period(), batch_.launches.size() - 1);
    explainFault(layout, schedule.counters, batch_.launches[last].entry, outcome_);
  }
  outcome_.launches = launchesAmong(done - (outcome_.status < 0 ? 1 : 0));
  outcome_.flagIsSet = schedule.counters.stopped != 0;

  if (layout.observed) {
    std::vector<__rp_trace_row> rows(std::min(schedule.counters.traced, layout.traceRows));
    if (!rows.empty()) download(queue_, memory_.trace, 0, std::as_writable_bytes(std::span(rows)));
    noteRun(layout, batch_.launches.front().entry, commandList_, rows, began_);
  }
  if (logs(LogLevel::Debug)) {
    log(LogLevel::Debug,
        fmt::format("ran {} host launches in {:.1f} us: {} steps, {} of them on the grid and {} as waves", done,
                    static_cast<double>(schedule.step.now) / 1000, schedule.plan.steps, schedule.plan.gridSteps,
                    waves_));
  }
}

}  // namespace reprise::executor
