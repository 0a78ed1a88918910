// Whether the device keeps up with the commands that go straight to the driver. It never waits.
#pragma once

#include <mutex>

#include "driver/completion.hpp"

namespace reprise::capture {

// Any thread may use it.
class LagProbe {
 public:
  void mark(cl_command_queue queue) try {
    auto marker = driver::enqueueMarker(queue);
    const std::lock_guard lock(mutex_);
    std::swap(marker_, marker);
  } catch (const driver::Error&) {
    return;  // The application's own command will meet the cause.
  }

  // Whether the commands before the last mark have ended.
  bool hasPassedMark() {
    std::unique_lock lock(mutex_);
    const auto marker = std::exchange(marker_, {});
    lock.unlock();
    return marker && driver::statusOf(marker.get()) == CL_COMPLETE;
  }

 private:
  std::mutex mutex_;  // Guards `marker_`.
  driver::Event marker_;
};

}  // namespace reprise::capture
