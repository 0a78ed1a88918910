#include "plan/loop_backends.hpp"

#include <algorithm>
#include <future>
#include <thread>

#include "backend/overlapped.hpp"
#include "plan/preparation.hpp"
#include "runtime/compile_pacing.hpp"
#include "runtime/exit.hpp"
#include "runtime/threads.hpp"

namespace reprise::plan {
namespace {

// Each shape costs a compilation.
constexpr std::size_t kMostShapes = 8;
constexpr std::uint32_t kSightingsBeforeCompiling = 3;
constexpr std::chrono::milliseconds kTimeForOneCut{10};

bool isAllowed(Way way) {
  switch (settings().backend) {
    case Backend::Auto:
      return true;
    case Backend::Live:
      return way == Live;
    case Backend::Compiled:
      return way == Compiled || way == Interpreter;  // That has the runs of no fixed shape.
    case Backend::Merged:
      return way == Merged;
    case Backend::Overlapped:
      return way == Overlapped;
    default:
      return way == Interpreter;
  }
}

}  // namespace

LoopBackends::LoopBackends(std::shared_ptr<Resources> resources, Functions functions,
                           std::shared_ptr<const backend::Fusion> fusion, bool isRecorded, observe::LoopRecord& record,
                           Listener listener)
    : resources_(std::move(resources)),
      functions_(std::move(functions)),
      isRecorded_(isRecorded),
      record_(record),
      listener_(std::move(listener)) {
  const bool hasLive = !isRecorded && isAllowed(Live) && backend::live::isPossible(resources_->device);
  if (!hasLive) withdraw(Live);
  for (const Way way : {Compiled, Merged, Overlapped}) {
    if (!isAllowed(way)) withdraw(way);
  }
  const bool standsIn = isAllowed(Live) && !hasLive;
  if (!isAllowed(Interpreter) && !standsIn) withdraw(Interpreter);
  if (fusion) setFusion(std::move(fusion));
}

bool LoopBackends::isPossible(Way way) const {
  const auto* ring = resources_->ring();
  if (way == Live && (resources_->sharesBuffers || (ring != nullptr && ring->isBroken()))) return false;
  return (withdrawn_.load(std::memory_order_relaxed) >> way & 1) == 0;
}

void LoopBackends::withdraw(Way way) { withdrawn_ |= 1U << way; }

LoopBackends::Ready LoopBackends::ready() const {
  const std::lock_guard lock(mutex_);
  auto ready = ready_;
  if (!isPossible(Interpreter)) ready.interpreter.reset();
  if (!isPossible(Live)) ready.live.reset();
  if (!isPossible(Merged)) ready.merged.reset();
  if (!isPossible(Overlapped)) ready.overlapped.reset();
  return ready;
}

void LoopBackends::inBackground(Way way, std::function<void(LoopBackends&)> compile) {
  if (runtime::isExiting()) return;
  const auto done = std::make_shared<std::promise<void>>();
  const auto arrival = done->get_future();
  record_.noteCompilationBegun();
  ++compilations_;
  // A short program may drop the loop at once, but its next run needs the first compilation.
  auto kept = haveArrived_ || functions_.empty() ? nullptr : shared_from_this();
  runtime::compileInBackground(
      [weak = weak_from_this(), kept = std::move(kept), way, done, compile = std::move(compile)] {
        if (const auto self = weak.lock()) {
          std::string failure;
          try {
            compile(*self);
          } catch (const std::exception& error) {
            self->withdraw(way);
            failure = error.what();
          }
          self->haveArrived_ = true;
          --self->compilations_;
          self->record_.noteCompilationEnded();
          self->listener_(failure);
        }
        done->set_value();
      });
  using namespace std::chrono_literals;
  while (settings().fuse == Fuse::Always && !runtime::isExiting() &&
         arrival.wait_for(100ms) != std::future_status::ready) {
  }
}

void LoopBackends::request(Way way, const PeriodCosts& costs) {
  if (!requested()[way] && isPossible(way) && (requested_.fetch_or(1U << way) >> way & 1) == 0) {
    const auto compile = [way, costs](LoopBackends& self) { self.compile(way, costs); };
    return inBackground(way, [way, costs, compile](LoopBackends& self) {
      if (costs.areOfLongRun && self.letInliningGoFirst()) return self.inBackground(way, compile);
      compile(self);
    });
  }
  // Forced fusion waits for another thread's request too.
  const auto hasArrived = [&] {
    const auto now = ready();
    return way == Live         ? !!now.live
           : way == Merged     ? !!now.merged
           : way == Overlapped ? !!now.overlapped
                               : !!now.interpreter;
  };
  while (settings().fuse == Fuse::Always && isPossible(way) && !hasArrived() && !runtime::isExiting()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void LoopBackends::setFusion(std::shared_ptr<const backend::Fusion> fusion) {
  std::shared_ptr<const executor::ExecutorLayout> layout;
  if (fusion->modules.empty()) {
    withdrawn_ = ~0U;
  } else {
    layout =
        std::make_shared<const executor::ExecutorLayout>(fusion->modules, driver::executionTraits(resources_->device));
  }
  const std::lock_guard lock(mutex_);
  ready_.fusion = std::move(fusion);
  ready_.layout = std::move(layout);
}

// An inlined loop compiles in a fraction of the live kernel's time, but its shape is found only once the programs are
// lowered. That is done here for an application that is sure to stay. Returns whether a shape has been asked for.
bool LoopBackends::letInliningGoFirst() {
  const std::chrono::milliseconds stall(driver::executionTraits(resources_->device).contextStallMilliseconds);
  if (ready().fusion || !isPossible(Compiled) || !runtime::compile_pacing::awaitWorkAhead(stall)) return false;
  setFusion(fuse(functions_));
  listener_("");
  std::unique_lock lock(mutex_);
  return shapeRequested_.wait_for(lock, kTimeForOneCut, [&] { return hasQueuedShape_; });
}

void LoopBackends::makeFusion(Way way, const PeriodCosts& costs) {
  if (ready().fusion) return;
  if (!isRecorded_ && settings().fuse != Fuse::Always) prepareElsewhere(functions_, way, costs);
  setFusion(fuse(functions_));
  listener_("");
}

void LoopBackends::openMerged() {
  const auto known = ready();
  const auto isElementWise = [](const auto& member) { return !member.entry->elementWise.operands.empty(); };
  // The last two copy and fill.
  const auto& entries = known.layout->entries;
  if (std::none_of(entries.begin(), entries.end() - 2, isElementWise)) return withdraw(Merged);
  const auto compileKernel = [weak = weak_from_this()](const backend::merged::Shape& shape) {
    const auto owner = weak.lock();
    if (!owner) return;
    owner->inBackground(Merged, [shape](LoopBackends& self) {
      const auto now = self.ready();
      if (!now.merged) return;
      now.merged->addKernel(
          shape, std::make_shared<const backend::merged::Kernel>(
                     self.resources_->context.get(), self.resources_->device, *now.fusion, *now.layout, shape));
    });
  };
  auto merged = std::make_shared<backend::merged::Merged>(known.fusion, known.layout, compileKernel);
  const std::lock_guard lock(mutex_);
  ready_.merged = std::move(merged);
}

void LoopBackends::compile(Way way, const PeriodCosts& costs) {
  auto* const context = resources_->context.get();
  if (auto own = isRecorded_ ? interpreterOfOwnProgram(functions_) : nullptr) {
    const std::lock_guard lock(mutex_);
    ready_.interpreter = std::move(own);
    ready_.isOwnProgram = true;
    withdraw(Merged), withdraw(Overlapped);
    return;
  }
  makeFusion(way, costs);
  if (!isPossible(way)) return;
  const auto fusion = ready().fusion;
  if (way == Merged) {
    openMerged();
  } else if (way == Overlapped) {
    auto overlapped = std::make_shared<const backend::Overlapped>(context, resources_->device, fusion, *ready().layout);
    const std::lock_guard lock(mutex_);
    ready_.overlapped = std::move(overlapped);
  } else if (way == Live) {
    auto live =
        std::make_shared<const backend::live::Live>(context, resources_->device, fusion, resources_->openRing());
    const std::lock_guard lock(mutex_);
    ready_.live = std::move(live);
  } else {
    auto interpreter = std::make_shared<const backend::Interpreter>(context, resources_->device, fusion);
    const std::lock_guard lock(mutex_);
    ready_.interpreter = std::move(interpreter);
  }
}

std::optional<std::shared_ptr<const backend::Backend>> LoopBackends::findCompiled(const executor::LoopShape& loopShape,
                                                                                  bool isHot) {
  std::unique_lock lock(mutex_);
  const auto shape = std::ranges::find(shapes_, loopShape, &Shape::loopShape);
  if (shape == shapes_.end()) return std::nullopt;
  const bool isDue =
      ++shape->sightings >= kSightingsBeforeCompiling || !haveArrived_ || settings().fuse == Fuse::Always;
  if (isHot && isDue && !std::exchange(shape->isRequested, true)) {
    lock.unlock();
    // A shape that has been requested stays in the list.
    inBackground(Compiled, [shape](LoopBackends& self) {
      const auto ready = self.ready();
      auto compiled = std::make_shared<const backend::Compiled>(self.resources_->context.get(), self.resources_->device,
                                                                ready.fusion, *ready.layout, shape->loopShape);
      const std::lock_guard lock(self.mutex_);
      shape->backend = std::move(compiled);
    });
    lock.lock();
    hasQueuedShape_ = true;
    shapeRequested_.notify_one();
  }
  return shape->backend;
}

std::shared_ptr<const backend::Backend> LoopBackends::addCompiled(const executor::LoopShape& loopShape, bool isHot) {
  {
    const std::lock_guard lock(mutex_);
    if (shapes_.size() == kMostShapes) {
      const auto unwanted = std::ranges::find(shapes_, false, &Shape::isRequested);
      if (unwanted == shapes_.end()) return nullptr;
      shapes_.erase(unwanted);
    }
    shapes_.push_back({loopShape, 0, false, nullptr});
  }
  return findCompiled(loopShape, isHot).value_or(nullptr);
}

}  // namespace reprise::plan
