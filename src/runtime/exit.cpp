#include "runtime/exit.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>

#include "runtime/compile_pacing.hpp"
#include "support/immortal.hpp"
#include "support/os/environment.hpp"
#include "support/os/threads.hpp"
#include "support/settings.hpp"

namespace reprise::runtime {
namespace {

// For pending work to finish, and again for a thread to end its step.
constexpr std::chrono::seconds kGrace{1};
// A thread that never stops enqueueing must not put off the exit for ever.
constexpr int kMostRestartsByOthers = 4;

struct ExitState {
  std::mutex mutex;  // Guards the plain members, and changes of `stopped`.
  std::condition_variable changed;
  int atWork = 0;
  int restartsByOthers = 0;
  bool compiling = false;
  std::atomic<int> pending = 0;
  std::atomic<bool> exiting = false;
  std::atomic<bool> stopped = false;
  const int process = os::processId();
};

thread_local bool runsExitHandlers = false;

void stopThreads() {
  auto& state = immortal<ExitState>();
  std::unique_lock lock(state.mutex);
  state.changed.wait_for(lock, kGrace, [&] { return state.pending == 0 && state.atWork == 0; });
  // In this order, a wait that begins meanwhile either is seen here or sees `stopped`.
  state.stopped = true;
  if (expectations != 0) state.stopped = false;
  state.changed.wait_for(lock, kGrace, [&] { return state.atWork == 0 || !state.stopped; });
}

void beginExit() {
  auto& state = immortal<ExitState>();
  // A forked child has its parent's handlers, and none of its threads.
  if (state.process != os::processId() || state.exiting.exchange(true)) return;
  runsExitHandlers = true;
  compile_pacing::noteExit();
  stopThreads();
  std::unique_lock lock(state.mutex);
  state.changed.wait_for(lock, std::chrono::seconds(settings().compileSeconds), [&] { return !state.compiling; });
}

}  // namespace

void watchForExit() {
  // The exiting thread's own objects go before any handler, even one that the driver registers later.
  struct MainThread {
    bool isMain = os::isMainThread();
    ~MainThread() {
      if (isMain) beginExit();
    }
  };
  thread_local const MainThread kFirstToKnow;
  [[maybe_unused]] static const bool kForOtherThreads = (immortal<ExitState>(), std::atexit(beginExit) == 0);
}

bool isExiting() { return immortal<ExitState>().exiting.load(std::memory_order_relaxed); }
bool threadsAreStopping() { return immortal<ExitState>().stopped; }

void resumeThreads() {
  auto& state = immortal<ExitState>();
  if (!state.stopped) return;
  const std::lock_guard lock(state.mutex);
  if (!state.stopped.exchange(false)) return;
  state.changed.notify_all();
  // A handler that is registered during exit runs as soon as the present one returns.
  if (runsExitHandlers || ++state.restartsByOthers <= kMostRestartsByOthers) std::atexit(stopThreads);
}

void countPendingWork(int more) {
  auto& state = immortal<ExitState>();
  if (state.pending.fetch_add(more) + more != 0 || !state.exiting) return;
  const std::lock_guard lock(state.mutex);
  state.changed.notify_all();
}

AtWork::AtWork() {
  auto& state = immortal<ExitState>();
  std::unique_lock lock(state.mutex);
  state.changed.wait(lock, [&] { return !state.stopped; });
  ++state.atWork;
}

AtWork::~AtWork() {
  auto& state = immortal<ExitState>();
  const std::lock_guard lock(state.mutex);
  if (--state.atWork == 0 && state.exiting) state.changed.notify_all();
}

void admitCompiler() {
  auto& state = immortal<ExitState>();
  const std::lock_guard lock(state.mutex);
  if (!state.exiting) state.compiling = true;
}

void setCompiling(bool compiling) {
  auto& state = immortal<ExitState>();
  std::unique_lock lock(state.mutex);
  state.changed.wait(lock, [&] { return !compiling || !state.exiting || state.compiling; });
  state.compiling = compiling;
  state.changed.notify_all();
}

}  // namespace reprise::runtime
