#include "runtime/compile_pacing.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "runtime/exit.hpp"
#include "support/immortal.hpp"

namespace reprise::runtime::compile_pacing {
namespace {

using PacingClock = std::chrono::steady_clock;

// A stall may cost 3%.
constexpr int kRunPerStall = 33;
constexpr std::chrono::microseconds kProcessStall{500};
// This long after its start, a long run is held back, and the application has got far ahead of the driver.
constexpr std::chrono::milliseconds kWorkAheadIsKnown{75};

struct Pacing {
  std::atomic<int> waiting = 0;
  std::mutex mutex;  // Guards the rest.
  std::condition_variable grown;
  std::optional<PacingClock::time_point> firstLaunch;
  PacingClock::time_point busyUntil;
  PacingClock::time_point due;  // For the one that waits.
};

}  // namespace

void noteLaunch() {
  auto& pacing = immortal<Pacing>();
  const std::lock_guard lock(pacing.mutex);
  if (!pacing.firstLaunch) pacing.firstLaunch = PacingClock::now();
}

void noteWorkAhead(std::chrono::nanoseconds work) {
  auto& pacing = immortal<Pacing>();
  const std::lock_guard lock(pacing.mutex);
  pacing.busyUntil = PacingClock::now() + work;
  // This is called for each run, and waking a thread costs more than a launch.
  if (pacing.busyUntil >= pacing.due) pacing.grown.notify_all();
}

bool isWaiting() { return immortal<Pacing>().waiting.load(std::memory_order_relaxed) != 0; }

void awaitRoomFor(std::chrono::nanoseconds stall) {
  auto& pacing = immortal<Pacing>();
  std::unique_lock lock(pacing.mutex);
  if (!pacing.firstLaunch) return;
  const auto due = pacing.due = *pacing.firstLaunch + kRunPerStall * stall;
  ++pacing.waiting;
  pacing.grown.wait_until(lock, due, [&] { return pacing.busyUntil >= due; });
  --pacing.waiting;
}

void noteExit() {
  auto& pacing = immortal<Pacing>();
  const std::lock_guard lock(pacing.mutex);
  pacing.grown.notify_all();
}

bool awaitWorkAhead(std::chrono::nanoseconds stall) {
  auto& pacing = immortal<Pacing>();
  std::unique_lock lock(pacing.mutex);
  if (!pacing.firstLaunch || stall.count() == 0) return false;
  const auto now = PacingClock::now();
  const auto due = pacing.due = std::max(*pacing.firstLaunch + kRunPerStall * stall, now + 2 * kWorkAheadIsKnown);
  ++pacing.waiting;
  pacing.grown.wait_until(lock, now + kWorkAheadIsKnown, [&] { return isExiting() || pacing.busyUntil >= due; });
  --pacing.waiting;
  return !isExiting() && pacing.busyUntil >= due;
}

void awaitRoomForProcess() {
  auto& pacing = immortal<Pacing>();
  std::unique_lock lock(pacing.mutex);
  if (!pacing.firstLaunch) return;
  pacing.grown.wait_until(lock, *pacing.firstLaunch + kRunPerStall * kProcessStall, isExiting);
}

}  // namespace reprise::runtime::compile_pacing
