// Learning that a driver's commands have ended. Everything here goes by events: one driver's clFinish does not wait
// for commands that were already flushed.
#pragma once

#include <algorithm>

#include "driver/handle.hpp"

namespace reprise::driver {

inline cl_int statusOf(cl_event event) {
  cl_int status = CL_QUEUED;
  const cl_int asked = api().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, nullptr);
  return asked == CL_SUCCESS ? status : asked;
}

// Returns the final status.
inline cl_int await(cl_event event) {
  const cl_int waited = api().clWaitForEvents(1, &event);
  const cl_int status = statusOf(event);
  return status < 0 ? status : waited;
}

inline cl_ulong timeOf(cl_event event, cl_profiling_info name) {
  cl_ulong time = 0;
  api().clGetEventProfilingInfo(event, name, sizeof(time), &time, nullptr);
  return time;
}

// Flushed. Throws Error.
inline Event enqueueMarker(cl_command_queue queue) {
  cl_event marker = nullptr;
  check(api().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker), "clEnqueueMarkerWithWaitList");
  api().clFlush(queue);
  return Event::adopt(marker);
}

// The end of all that is in an in-order queue now.
class Completion {
 public:
  // `last` is the event of the last command, if that has one.
  explicit Completion(cl_command_queue queue, Event last = {}) : queue_(queue), event_(std::move(last)) {}

  // Above CL_COMPLETE until then, unless it may block.
  cl_int status(bool mayBlock) {
    cl_event marker = nullptr;
    if (!event_ && api().clEnqueueMarkerWithWaitList(queue_, 0, nullptr, &marker) != CL_SUCCESS) {
      return api().clFinish(queue_);
    }
    if (!event_) event_ = Event::adopt(marker);
    if (!std::exchange(flushed_, true)) api().clFlush(queue_);
    return mayBlock ? await(event_.get()) : statusOf(event_.get());
  }

  [[nodiscard]] cl_event event() const { return event_.get(); }

 private:
  cl_command_queue queue_;
  Event event_;
  bool flushed_ = false;
};

}  // namespace reprise::driver
