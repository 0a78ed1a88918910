#include "runtime/loops/watcher.hpp"

#include <algorithm>

#include "runtime/loops/loop.hpp"
#include "support/settings.hpp"

namespace reprise::runtime {
namespace {

constexpr std::uint32_t kShortestWindow = 128;
constexpr std::uint32_t kLongestWindow = 512;
constexpr std::uint32_t kRecurrences = 4;
constexpr std::size_t kMostLoops = 16;

}  // namespace

// A loop that is ready serves while a later one compiles.
const std::shared_ptr<Loop>* LoopWatcher::find(const Routine* routine) const {
  const std::shared_ptr<Loop>* latest = nullptr;
  for (const auto& loop : loops_) {
    if (!loop->contains(routine)) continue;
    if (loop->isWanted()) return &loop;
    if (latest == nullptr) latest = &loop;
    if (loop->fusion() != nullptr) break;
  }
  return latest;
}

bool LoopWatcher::wants(const Routine& routine) {
  if (!runsAreLong()) return false;
  const std::lock_guard lock(mutex_);
  const auto* loop = find(&routine);
  return loop != nullptr && (*loop)->isWanted();
}

std::shared_ptr<Loop> LoopWatcher::loopOf(const Routine* routine) {
  const std::lock_guard lock(mutex_);
  const auto* loop = find(routine);
  return loop == nullptr ? nullptr : *loop;
}

void LoopWatcher::noteUnfused(const LaunchView& launch) {
  const bool counts = runsAreLong() && settings().fuse;
  const bool isNew = launch.routine->isNewTo(reinterpret_cast<std::uintptr_t>(this));
  if (!counts && !isNew) return;
  const std::lock_guard lock(mutex_);
  if (forgotten_) return;
  if (isNew) kept_[nextKept_++ % kept_.size()] = share(*launch.routine);
  if (!counts) return;
  auto seen = std::ranges::find(window_, launch.routine, [](const Seen& it) { return it.routine.get(); });
  if (seen == window_.end()) seen = window_.insert(seen, {share(*launch.routine)});
  ++seen->launches;
  const auto& items = launch.range->items;
  items_ += std::uint64_t{items[0]} * items[1] * items[2];
  longestRun_ = std::max(longestRun_, runLength());
  if (++launches_ >= std::clamp<std::size_t>(window_.size() * (kRecurrences + 1), kShortestWindow, kLongestWindow)) {
    endWindow();
  }
}

void LoopWatcher::endWindow() {
  Routines recurring;
  for (const auto& seen : window_) {
    if (seen.launches >= kRecurrences) recurring.push_back(seen.routine);
  }
  if (!recurring.empty()) {
    auto known = std::ranges::find_if(loops_, [&](const auto& loop) {
      return std::ranges::all_of(recurring, [&](const auto& routine) { return loop->contains(routine.get()); });
    });
    if (known == loops_.end()) {
      if (loops_.size() == kMostLoops) loops_.pop_back();
      known = loops_.insert(loops_.end(), std::make_shared<Loop>(std::move(recurring)));
    }
    std::rotate(loops_.begin(), known, known + 1);
    loops_.front()->noteUnfused(Loop::scaleOf(items_ / launches_, longestRun_), launches_);
  }
  window_.clear();
  launches_ = 0;
  items_ = longestRun_ = 0;
}

void LoopWatcher::forgetAll() {
  std::vector<Seen> window;
  std::vector<std::shared_ptr<Loop>> loops;
  decltype(kept_) kept;
  const std::lock_guard lock(mutex_);
  kept.swap(kept_);
  window.swap(window_);
  loops.swap(loops_);
  forgotten_ = true;
}

}  // namespace reprise::runtime
