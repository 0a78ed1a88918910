#include "runtime/threads.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <exception>
#include <mutex>
#include <utility>

#include "support/immortal.hpp"
#include "support/log.hpp"
#include "support/os/environment.hpp"
#include "support/os/threads.hpp"

namespace reprise::runtime {
namespace {

// For pending work to finish, and again for a thread to reach a checkpoint.
constexpr std::chrono::seconds kGrace{1};

struct Crew {
  std::mutex mutex;
  std::condition_variable changed;
  int atWork = 0;
  bool compiling = false;
  std::atomic<bool> exiting = false;
  std::atomic<bool> stopped = false;
  const int process = os::processId();
};

thread_local bool isCompiler = false;
thread_local bool isAtWork = false;
thread_local bool runsExitHandlers = false;

void stopCrew(std::unique_lock<std::mutex>& lock) {
  auto& crew = immortal<Crew>();
  crew.stopped = true;
  crew.changed.wait_for(lock, kGrace, [&] { return crew.atWork == 0; });
}

void beginExit() {
  auto& crew = immortal<Crew>();
  // A forked child has its parent's handlers, and none of its threads.
  if (crew.process != os::processId() || crew.exiting.exchange(true)) return;
  runsExitHandlers = true;
  std::unique_lock lock(crew.mutex);
  crew.changed.wait_for(lock, kGrace, [&] { return crew.atWork == 0; });
  stopCrew(lock);
  crew.changed.wait_for(lock, std::chrono::seconds(settings().compileSeconds), [&] { return !crew.compiling; });
}

// No compilation begins, or goes on, once exit has.
void setCompiling(bool compiling) {
  auto& crew = immortal<Crew>();
  std::unique_lock lock(crew.mutex);
  crew.changed.wait(lock, [&] { return !compiling || !crew.exiting; });
  crew.compiling = compiling;
  crew.changed.notify_all();
}

void runLogged(const std::function<void()>& task) {
  try {
    task();
  } catch (const std::exception& error) {
    log(LogLevel::Error, error.what());
  }
}

class SerialThread {
 public:
  using Run = void (*)(std::function<void()>);
  SerialThread(const char* name, Run run) {
    os::startThread(name, [this, run] {
      for (;;) run(next());
    });
  }

  void post(std::function<void()> task) {
    watchForExit();
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }

 private:
  std::function<void()> next() {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [&] { return !tasks_.empty(); });
    auto task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
};

// A task's captures may hold driver objects, so they too go while exit still waits.
struct CompilerThread : SerialThread {
  CompilerThread()
      : SerialThread("reprise-compile", [](std::function<void()> task) {
          isCompiler = true;
          setCompiling(true);
          runLogged(std::exchange(task, nullptr));
          setCompiling(false);
        }) {}
};

struct CallbackThread : SerialThread {
  CallbackThread()
      : SerialThread("reprise-notify", [](std::function<void()> task) {
          const AtWork atWork;
          runLogged(std::exchange(task, nullptr));
        }) {}
};

}  // namespace

void compileInBackground(std::function<void()> task) { immortal<CompilerThread>().post(std::move(task)); }

void callBack(std::function<void()> task) { immortal<CallbackThread>().post(std::move(task)); }

void waitOutsideDriver(const std::function<void()>& wait) {
  if (!isCompiler) return;
  setCompiling(false);
  runLogged(wait);
  setCompiling(true);
}

void watchForExit() {
  // The exiting thread's own objects go before any handler, even one that the driver registers later.
  struct MainThread {
    bool isMain = os::isMainThread();
    ~MainThread() {
      if (isMain) beginExit();
    }
  };
  thread_local const MainThread kFirstToKnow;
  [[maybe_unused]] static const bool kForOtherThreads = (immortal<Crew>(), std::atexit(beginExit) == 0);
}

AtWork::AtWork() {
  auto& crew = immortal<Crew>();
  std::unique_lock lock(crew.mutex);
  crew.changed.wait(lock, [&] { return !crew.stopped; });
  ++crew.atWork;
  isAtWork = true;
}

AtWork::~AtWork() {
  auto& crew = immortal<Crew>();
  const std::lock_guard lock(crew.mutex);
  isAtWork = false;
  if (--crew.atWork == 0 && crew.exiting) crew.changed.notify_all();
}

void checkpoint() {
  auto& crew = immortal<Crew>();
  if (!crew.stopped || runsExitHandlers) return;
  std::unique_lock lock(crew.mutex);
  crew.atWork -= isAtWork ? 1 : 0;
  crew.changed.notify_all();
  crew.changed.wait(lock, [&] { return !crew.stopped; });
  crew.atWork += isAtWork ? 1 : 0;
}

Waiting::Waiting() {
  auto& crew = immortal<Crew>();
  if (!crew.stopped || !runsExitHandlers) return;
  const std::lock_guard lock(crew.mutex);
  resumed_ = crew.stopped.exchange(false);
  crew.changed.notify_all();
}

Waiting::~Waiting() {
  if (!resumed_) return;
  std::unique_lock lock(immortal<Crew>().mutex);
  stopCrew(lock);
}

}  // namespace reprise::runtime
