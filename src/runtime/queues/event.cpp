#include "runtime/queues/event.hpp"

#include <algorithm>
#include <chrono>

#include "runtime/queues/queue.hpp"
#include "runtime/threads.hpp"

namespace reprise::runtime {

cl_ulong hostNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Event::Event(Queue& queue, Stream& stream, cl_command_type type, std::shared_ptr<void> attachment)
    : type_(type), queue_(share(queue)), stream_(stream), attachment_(std::move(attachment)) {
  if (queue.profiles()) times.queued = hostNanoseconds();
}

cl_int Event::wait() {
  if (status() > CL_COMPLETE) stream_.waitFor(ticket);
  return status();
}

void Event::addCallback(cl_int when, Callback callback, void* userData) {
  {
    const std::lock_guard lock(mutex_);
    // Earlier states first, and then in the order of registration.
    watchers_.insert(std::ranges::upper_bound(watchers_, when, std::greater(), &Watcher::when),
                     {when, callback, userData});
    retain();
    watched_ = true;
  }
  tellWatchers();
}

driver::Event Event::twin() {
  {
    const std::lock_guard lock(mutex_);
    if (!twin_) {
      cl_int status = CL_SUCCESS;
      twin_ = driver::Event::adopt(driver::api().clCreateUserEvent(queue_->context(), &status));
      driver::check(status, "clCreateUserEvent");
      watched_ = true;
    }
  }
  tellWatchers();
  return twin_;
}

void Event::setStatus(cl_int status) {
  status_ = type_ == kGate ? CL_COMPLETE : status;
  if (watched_) tellWatchers();
}

void Event::tellWatchers() {
  std::unique_lock lock(mutex_);
  const cl_int now = status();
  std::erase_if(watchers_, [&](const Watcher& watcher) {
    if (now > watcher.when) return false;
    callBack([this, watcher, now] {
      watcher.callback(handle(), now < 0 ? now : watcher.when, watcher.userData);
      release();
    });
    return true;
  });
  if (!twin_ || now > CL_COMPLETE || std::exchange(twinIsSet_, true)) return;
  // The driver may run the application's callbacks.
  lock.unlock();
  driver::api().clSetUserEventStatus(twin_.get(), now);
}

EventReference EventReference::adopt(cl_event event) {
  EventReference reference;
  reference.event_ = event;
  return reference;
}

EventReference EventReference::retain(cl_event event) {
  if (auto* const own = Event::from(event)) {
    own->retain();
  } else {
    driver::api().clRetainEvent(event);
  }
  return adopt(event);
}

bool EventReference::isMetIn(const Stream& stream) const {
  cl_int status = CL_QUEUED;
  if (const auto* event = own()) {
    status = event->status();
    if (&event->stream() == &stream) return status >= CL_COMPLETE;
  } else {
    driver::api().clGetEventInfo(event_, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, nullptr);
  }
  return status == CL_COMPLETE;
}

void EventReference::release() {
  if (auto* const event = own()) {
    event->release();
  } else {
    driver::api().clReleaseEvent(event_);
  }
}

cl_int WaitList::checkEach(cl_context context) const {
  if (count == 0 || events == nullptr) return CL_INVALID_EVENT_WAIT_LIST;
  for (auto* const event : all()) {
    cl_context its = nullptr;
    if (const auto* own = Event::from(event)) {
      its = own->queue().context();
    } else if (event == nullptr ||
               driver::api().clGetEventInfo(event, CL_EVENT_CONTEXT, sizeof(cl_context), &its, nullptr) != CL_SUCCESS) {
      return CL_INVALID_EVENT_WAIT_LIST;
    }
    if (its != context) return CL_INVALID_CONTEXT;
  }
  return CL_SUCCESS;
}

}  // namespace reprise::runtime
