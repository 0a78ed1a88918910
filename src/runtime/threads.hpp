// The layer's own threads. They must be outside the driver before its exit handlers run.
#pragma once

#include <cstdint>
#include <functional>

namespace reprise::runtime {

// Each kind runs on one thread, in order. Exit waits for the compilation that has begun, and starts no other.
void compileInBackground(std::function<void()> task);
void callBack(std::function<void()> task);

// In a task of compileInBackground, runs `wait`, for which exit does not wait. Elsewhere it does nothing.
void waitOutsideDriver(const std::function<void()>& wait);

// Call on an application's thread before it gives work to one of the layer's.
void watchForExit();

// Marks a thread of the layer's as busy. At exit it gets a moment to finish, and then stops at its next checkpoint.
class AtWork {
 public:
  AtWork();
  AtWork(const AtWork&) = delete;
  AtWork& operator=(const AtWork&) = delete;
  ~AtWork();
};
void checkpoint();

// Around an application's wait. If an exit handler waits, the stopped threads work meanwhile.
class Waiting {
 public:
  Waiting();
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting();

 private:
  bool resumed_ = false;
};

}  // namespace reprise::runtime
