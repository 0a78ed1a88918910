#include "executor/executor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>

#include "driver/calls.hpp"
#include "executor/dispatcher.hpp"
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

// The device may still be reading the script when a call fails.
class FinishOnFailure {
 public:
  explicit FinishOnFailure(cl_command_queue queue) : queue_(queue) {}
  FinishOnFailure(const FinishOnFailure&) = delete;
  FinishOnFailure& operator=(const FinishOnFailure&) = delete;
  ~FinishOnFailure() {
    if (std::uncaught_exceptions() > exceptions_) api().clFinish(queue_);
  }

 private:
  cl_command_queue queue_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace

Executor::Executor(cl_context context, cl_device_id /*device*/) : context_(context) {}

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

Outcome Executor::run(const Executable& executable, const Batch& batch, cl_command_queue queue) {
  const auto began = std::chrono::steady_clock::now();
  const auto& blueprint = executable.blueprint();
  const auto workspace = executable.lease();
  script_.write(blueprint, batch);
  auto& schedule = script_.schedule();
  const auto states = script_.entryStates();
  schedule.plan.segment = workspace->segment;
  std::ranges::copy(workspace->states, states.begin());

  const auto budget = batch.launches.empty() ? 0 : settings().memory;
  const auto slots = blueprint.slotsWithin(budget);
  // The whole budget, so that programs whose records differ in size share one allocation.
  const std::uint64_t shared = blueprint.usesRuntime ? std::min(budget, blueprint.traits.largestBuffer) : 0;
  const auto arenaBytes = std::max({shared, std::uint64_t{slots} * blueprint.bytesPerLaunch(),
                                    std::uint64_t{slots} * blueprint.slotBytes + __RP_LOOK_AHEAD_BYTES});
  const Dispatcher::Memory memory{
      .control =
          reserve(control_, std::bit_ceil(script_.bytes().size() + __RP_LOOK_AHEAD_BYTES), "the host's launches"),
      .arena = reserve(arena_, arenaBytes, "pending launches; lower REPRISE_MEMORY"),
      .trace = reserve(trace_, traceAndPrintBytes(blueprint), "the trace and printf"),
      .slots = slots};
  Dispatcher dispatcher(executable, *workspace, batch, memory, queue);
  const auto status = script_.bytes().subspan(kScheduleAt, sizeof(schedule) + states.size_bytes());
  const auto period = std::max<std::uint64_t>(script_.period(), 1);
  std::uint64_t planned = schedule.plan.remaining;
  std::uint64_t waves = 0;
  const auto& loop = batch.loop;
  const auto progressBefore = loop.progress ? loop.progress->load() : 0;

  const FinishOnFailure guard(queue);
  upload(queue, memory.control, 0, script_.bytes());
  if (blueprint.keepsPrints) clearPrints(blueprint, memory.trace, queue);
  for (;;) {
    dispatcher.plan(std::chrono::nanoseconds(std::chrono::steady_clock::now() - began).count());
    download(queue, memory.control, kScheduleAt, status);
    if (blueprint.keepsPrints) printWhatWasKept(executable, memory.trace, queue);
    if (schedule.step.action == __RP_FINISH) break;
    if (batch.checkpoint) batch.checkpoint();
    const auto begun = planned - schedule.plan.remaining;
    if (loop.progress) loop.progress->store(progressBefore + (begun - schedule.plan.busy) / period);
    // The iteration that has begun runs to its end.
    auto end = planned;
    if (loop.mayEndEarly && schedule.step.action == __RP_PAUSE) end = roundUp(begun, 2 * period);
    if (loop.cancelled && loop.cancelled->load()) end = roundUp(begun, period);
    if (end < planned) {
      planned = end;
      schedule.plan.remaining = end - begun;
      upload(queue, memory.control, kScheduleAt, status);
    }
    if (schedule.step.action != __RP_PAUSE) {
      dispatcher.wave(schedule.step);
      ++waves;
    }
  }

  workspace->segment = schedule.plan.segment;
  for (std::size_t entry = 0; entry < states.size(); ++entry) workspace->states[entry].cost = states[entry].cost;
  const auto done = planned - schedule.plan.remaining;
  Outcome outcome;
  if (done != 0 && !batch.launches.empty()) {
    const auto last = std::min<std::size_t>((done - 1) % period, batch.launches.size() - 1);
    explainFault(blueprint, schedule.counters, batch.launches[last].entry, outcome);
  }
  outcome.iterations = script_.period() == 0 ? script_.iterations() : (done - (outcome.status < 0 ? 1 : 0)) / period;
  outcome.flagIsSet = schedule.counters.stopped != 0;
  outcome.allInLine = schedule.counters.taken == 0;
  if (loop.progress) loop.progress->store(progressBefore + outcome.iterations);
  if (blueprint.observed && !batch.launches.empty()) {
    std::vector<__rp_trace_row> rows(std::min(schedule.counters.traced, blueprint.traceRows));
    if (!rows.empty()) download(queue, memory.trace, 0, std::as_writable_bytes(std::span(rows)));
    noteRun(blueprint, batch.launches.front().entry, script_, rows, began);
  }
  if (logs(LogLevel::Debug)) {
    log(LogLevel::Debug,
        fmt::format("ran {} host launches in {:.1f} us: {} steps, {} of them on the grid and {} as waves", done,
                    static_cast<double>(schedule.step.now) / 1000, schedule.plan.steps, schedule.plan.gridSteps,
                    waves));
  }
  return outcome;
}

Outcome Executor::run(const InlinedLoop& inlined, const Batch& batch, std::uint32_t stride, cl_command_queue queue) {
  std::uint64_t packed = 0;
  auto* const memory = reserve(control_, sizeof(packed), "a loop's outcome");
  const FinishOnFailure guard(queue);
  inlined.enqueue(batch, stride, memory, queue);
  download(queue, memory, 0, std::as_writable_bytes(std::span(&packed, 1)));
  Outcome outcome;
  outcome.iterations = packed >> 1;
  outcome.flagIsSet = (packed & 1) != 0;
  if (batch.loop.progress) *batch.loop.progress += outcome.iterations;
  return outcome;
}

}  // namespace reprise::executor
