// The layer's own threads, of which there is a fixed number. They must be outside the driver before its exit handlers
// run.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

namespace reprise::runtime {

// Each kind runs on one thread, in order. Exit waits for a compilation until that waits for another process.
void compileInBackground(std::function<void()> task);
void callBack(std::function<void()> task);

// In a task of compileInBackground, around a wait that makes no call to the driver. From `begin` on, exit does not wait
// for the task, and the destructor never returns once exit has begun.
class OutsideDriver {
 public:
  OutsideDriver() = default;
  OutsideDriver(const OutsideDriver&) = delete;
  OutsideDriver& operator=(const OutsideDriver&) = delete;
  ~OutsideDriver();

  void begin();

 private:
  bool hasBegun_ = false;
};

// Work that a few shared threads do in steps.
class Task {
 public:
  using Delay = std::optional<std::chrono::microseconds>;

  virtual ~Task() = default;
  // Returns when to call it again, or nothing if it is done. One thread is always told not to block, so no task can
  // starve the others.
  virtual Delay work(bool mayBlock) noexcept = 0;
};

// The task's owner sees to it that it is scheduled only once at a time.
void schedule(std::shared_ptr<Task> task, std::chrono::microseconds delay);
// Spares the application the start of the first of those threads.
void startWorker();
// Something has happened that tasks may be polling for.
void hurryTasks();

}  // namespace reprise::runtime
