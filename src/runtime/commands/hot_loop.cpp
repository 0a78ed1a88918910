#include "runtime/commands/hot_loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "driver/calls.hpp"
#include "executor/executor.hpp"
#include "runtime/program.hpp"
#include "runtime/queues/event.hpp"
#include "runtime/threads.hpp"
#include "support/log.hpp"

namespace reprise::runtime::commands {
namespace {

// A launch that takes longer has little to gain.
constexpr double kSlowLaunchNanoseconds = 20e3;
constexpr double kHotNanoseconds = 15e6;
constexpr double kStrideNanoseconds = 100e3;
// A shorter slice shows only the time to start it.
constexpr double kShortestTimedNanoseconds = 500e3;

}  // namespace

// Each loss doubles the wait for another try.
bool HotLoop::Record::isHot() const { return heat > kHotNanoseconds * (1U << std::min(losses, 12U)); }

HotLoop::HotLoop(std::shared_ptr<const Fusion> fusion, std::string name)
    : fusion_(std::move(fusion)), name_(std::move(name)) {}

executor::Outcome HotLoop::run(executor::Batch& batch, const JobContext& context) {
  const auto& executable = fusion_->executable();
  auto outline = executor::Outline::of(executable.blueprint(), batch);
  batch.loop.mayEndEarly = outline.has_value();
  if (!outline) return context.executor.run(executable, batch, context.queue);

  std::unique_lock lock(mutex_);
  if (!latest_ || latest_->outline != *outline) latest_ = std::make_shared<Record>(std::move(*outline));
  const auto record = latest_;
  const auto inlined = record->isHot() ? record->inlined : nullptr;
  const auto stride = inlined ? 2 + 2 * static_cast<std::uint32_t>(kStrideNanoseconds / 2 / record->perIteration) : 0;
  lock.unlock();

  const auto began = hostNanoseconds();
  auto outcome = inlined ? context.executor.run(*inlined, batch, stride, context.queue)
                         : context.executor.run(executable, batch, context.queue);
  const auto nanoseconds = static_cast<double>(hostNanoseconds() - began);
  if (inlined) {
    noteInlined(*record, nanoseconds, outcome.iterations);
  } else if (outcome.status >= 0 && outcome.allInLine && outcome.iterations != 0) {
    noteExecutor(record, batch, nanoseconds, outcome.iterations);
  }
  return outcome;
}

void HotLoop::noteExecutor(const std::shared_ptr<Record>& record, const executor::Batch& batch, double nanoseconds,
                           std::uint64_t iterations) {
  const double perIteration = std::max(nanoseconds / static_cast<double>(iterations), 1.0);
  if (perIteration > kSlowLaunchNanoseconds * static_cast<double>(batch.launches.size())) return;
  const std::lock_guard lock(mutex_);
  record->perIteration = perIteration;
  record->heat += nanoseconds;
  if (!record->isHot() || std::exchange(record->compileRequested, true)) return;
  // The application may release the buffers meanwhile.
  auto example = batch;
  example.loop = {};
  example.loop.iterations = 0;
  std::ranges::fill(example.buffers, nullptr);
  compileInBackground([weak = weak_from_this(), wanted = std::weak_ptr(record), example = std::move(example)] {
    const auto self = weak.lock();
    const auto current = wanted.lock();
    if (self && current) self->compile(*current, example);
  });
}

void HotLoop::noteInlined(Record& record, double nanoseconds, std::uint64_t iterations) {
  const double perIteration = nanoseconds / static_cast<double>(iterations);
  const std::lock_guard lock(mutex_);
  if (logs(LogLevel::Debug)) {
    log(LogLevel::Debug, fmt::format("command buffer of {}: {} iterations inlined at {:.3f} us each, against {:.3f}",
                                     name_, iterations, perIteration / 1000, record.perIteration / 1000));
  }
  if (nanoseconds < kShortestTimedNanoseconds) return;
  if (perIteration <= record.perIteration) {
    record.losses = 0;
  } else {
    ++record.losses;
    record.heat = 0;
  }
}

void HotLoop::compile(Record& record, const executor::Batch& example) try {
  const auto& blueprint = fusion_->executable().blueprint();
  const auto traits = record.outline.traits(blueprint);
  auto form = executor::deviceSources().inlined;
  form.kernel.insert(0, record.outline.definitions({blueprint.modules, traits}));
  const auto program = fusion_->build(executor::generateSource(blueprint.modules, traits, {.form = &form}));
  auto inlined = std::make_shared<const executor::InlinedLoop>(program.get(), record.outline, traits.lanes);
  // Some drivers compile at the first launch.
  const auto queue = driver::createQueue(fusion_->context(), fusion_->device());
  executor::Executor(fusion_->context(), fusion_->device()).run(*inlined, example, 2, queue.get());
  const std::lock_guard lock(mutex_);
  record.inlined = std::move(inlined);
} catch (const driver::Error& error) {
  log(LogLevel::Debug, "the command buffer of " + name_ + " is not inlined: " + error.what());
}

}  // namespace reprise::runtime::commands
