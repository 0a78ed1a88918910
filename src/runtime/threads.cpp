#include "runtime/threads.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/exit.hpp"
#include "support/immortal.hpp"
#include "support/log.hpp"
#include "support/os/threads.hpp"

namespace reprise::runtime {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kWorkers = 3;

thread_local bool isCompiler = false;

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

  void post(std::function<void()> task, void (*onWaking)() = nullptr) {
    watchForExit();
    const std::lock_guard lock(mutex_);
    if (isIdle_ && onWaking != nullptr) onWaking();
    isIdle_ = false;
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }

 private:
  std::function<void()> next() {
    std::unique_lock lock(mutex_);
    isIdle_ = tasks_.empty();
    posted_.wait(lock, [&] { return !tasks_.empty(); });
    auto task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  bool isIdle_ = true;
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
          countPendingWork(-1);
        }) {}
};

class Workers {
 public:
  void add(std::shared_ptr<Task> task, Clock::time_point due) {
    std::unique_lock lock(mutex_);
    if (started_ == busy_) startAnother();
    const auto added = tasks_.emplace(due, std::move(task));
    const bool isFirst = added == tasks_.begin();
    lock.unlock();
    if (isFirst) changed_.notify_one();
  }

  void startFirst() {
    const std::lock_guard lock(mutex_);
    if (started_ == 0) startAnother();
  }

  void hurry() {
    const std::lock_guard lock(mutex_);
    if (tasks_.empty()) return;
    for (auto& [due, task] : std::exchange(tasks_, {})) tasks_.emplace(Clock::time_point(), std::move(task));
    changed_.notify_one();
  }

 private:
  void startAnother() {
    if (started_ == kWorkers) return;
    os::startThread("reprise-worker", [this] { serve(); });
    ++started_;
  }

  // Where no thread can be started, this one must stay free for the other tasks.
  bool leaveOneForTheRest() try {
    if (started_ == busy_ && !tasks_.empty()) startAnother();
    if (!tasks_.empty()) changed_.notify_one();
    return blocking_ < kWorkers - 1;
  } catch (const std::exception&) {
    return false;
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      if (tasks_.empty()) {
        changed_.wait(lock);
      } else if (const auto due = tasks_.begin()->first; due > Clock::now()) {
        changed_.wait_until(lock, due);
      } else {
        runFirst(lock);
      }
    }
  }

  void runFirst(std::unique_lock<std::mutex>& lock) {
    auto entry = tasks_.extract(tasks_.begin());
    ++busy_;
    const bool mayBlock = leaveOneForTheRest();
    blocking_ += mayBlock ? 1 : 0;
    lock.unlock();

    Task::Delay delay;
    {
      const AtWork atWork;
      delay = entry.mapped()->work(mayBlock);
      if (!delay) entry = {};
    }
    if (!delay) countPendingWork(-1);

    lock.lock();
    --busy_;
    blocking_ -= mayBlock ? 1 : 0;
    if (!delay) return;
    entry.key() = Clock::now() + *delay;
    tasks_.insert(std::move(entry));
  }

  std::mutex mutex_;  // Guards all the rest.
  std::condition_variable changed_;
  std::multimap<Clock::time_point, std::shared_ptr<Task>> tasks_;  // By when they are due.
  int started_ = 0;
  int busy_ = 0;
  int blocking_ = 0;
};

}  // namespace

void compileInBackground(std::function<void()> task) {
  immortal<CompilerThread>().post(std::move(task), admitCompiler);
}

void callBack(std::function<void()> task) {
  countPendingWork(1);
  immortal<CallbackThread>().post(std::move(task));
}

void OutsideDriver::begin() {
  if (isCompiler && !std::exchange(hasBegun_, true)) setCompiling(false);
}

OutsideDriver::~OutsideDriver() {
  if (hasBegun_) setCompiling(true);
}

void schedule(std::shared_ptr<Task> task, std::chrono::microseconds delay) {
  watchForExit();
  immortal<Workers>().add(std::move(task), Clock::now() + delay);
  countPendingWork(1);
}

void startWorker() { immortal<Workers>().startFirst(); }

void hurryTasks() { immortal<Workers>().hurry(); }

}  // namespace reprise::runtime
