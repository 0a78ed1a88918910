// What the layer's threads do when the process exits. Pending work gets a second, and then they stop, outside the
// driver. An exit handler or another thread that goes on using OpenCL starts them again.
#pragma once

#include <atomic>

namespace reprise::runtime {

// Call on an application's thread before it gives work to one of the layer's.
void watchForExit();
bool isExiting();
// Whether a thread of the layer's should return to where it can stop.
bool threadsAreStopping();
// The application has enqueued, polled or waited.
void resumeThreads();

// Work that exit gives time, be it running or only scheduled.
void countPendingWork(int more);
// Threads do not stop while the application waits, or expects a callback.
inline std::atomic<int> expectations = 0;

// Around an application's wait.
class Waiting {
 public:
  Waiting() {
    ++expectations;
    resumeThreads();
  }
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting() { --expectations; }
};

// Around a step of one of the layer's threads. It does not begin while they are stopped.
class AtWork {
 public:
  AtWork();
  AtWork(const AtWork&) = delete;
  AtWork& operator=(const AtWork&) = delete;
  ~AtWork();
};

// The background compiler enters or leaves code that may call the driver. It never enters once exit has seen it out.
void setCompiling(bool compiling);
// The idle compiler has been given a task, which exit lets it begin.
void admitCompiler();

}  // namespace reprise::runtime
