#include "runtime/events/event.hpp"

#include <algorithm>

#include "driver/completion.hpp"
#include "runtime/exit.hpp"
#include "runtime/threads.hpp"
#include "support/clock.hpp"

namespace reprise::runtime {

Event::Event(std::shared_ptr<const QueueInfo> queue, Timeline& timeline, cl_command_type type,
             std::shared_ptr<void> attachment)
    : type_(type), queue_(std::move(queue)), timeline_(timeline), attachment_(std::move(attachment)) {
  if (queue_->profiles()) queued_ = hostNanoseconds();
}

cl_int Event::poll() {
  if (status() > CL_COMPLETE) timeline_.poll(command);
  return status();
}

cl_int Event::wait() {
  if (status() > CL_COMPLETE) timeline_.waitFor(command);
  return status();
}

void Event::setTimes(const Times& times) {
  queued_ = std::min<cl_ulong>(queued_ + times.hostToDevice, times.started);
  started_ = times.started;
  ended_ = times.ended;
}

cl_ulong Event::time(cl_profiling_info name) const {
  return name < CL_PROFILING_COMMAND_START ? queued_ : name == CL_PROFILING_COMMAND_START ? started_ : ended_;
}

void Event::addCallback(cl_int when, Callback callback, void* userData) {
  {
    const std::lock_guard lock(mutex_);
    // Earlier states first, and then in the order of registration.
    watchers_.insert(std::ranges::upper_bound(watchers_, when, std::greater(), &Watcher::when),
                     {when, callback, userData});
    retain();
    ++expectations;
    watched_ = true;
  }
  tellWatchers();
}

driver::Event Event::proxy() {
  {
    const std::lock_guard lock(mutex_);
    if (!proxy_) {
      cl_int status = CL_SUCCESS;
      proxy_ = driver::Event::adopt(driver::api().clCreateUserEvent(queue_->context, &status));
      driver::check(status, "clCreateUserEvent");
      watched_ = true;
    }
  }
  tellWatchers();
  return proxy_;
}

void Event::tellWatchers() {
  std::unique_lock lock(mutex_);
  const cl_int now = status();
  std::erase_if(watchers_, [&](const Watcher& watcher) {
    if (now > watcher.when) return false;
    callBack([this, watcher, now] {
      watcher.callback(handle(), now < 0 ? now : watcher.when, watcher.userData);
      release();
      --expectations;
    });
    return true;
  });
  if (!proxy_ || now > CL_COMPLETE || std::exchange(proxyIsSet_, true)) return;
  // The driver may run the application's callbacks.
  lock.unlock();
  driver::api().clSetUserEventStatus(proxy_.get(), now);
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

cl_int statusSeenFrom(const Timeline& timeline, cl_event event) {
  auto* const own = Event::from(event);
  if (own == nullptr) return driver::statusOf(event);
  return &own->timeline() == &timeline ? std::min(own->status(), CL_COMPLETE) : own->poll();
}

cl_int awaitEvent(cl_event event) {
  auto* const own = Event::from(event);
  return own != nullptr ? own->wait() : driver::await(event);
}

cl_command_queue queueOf(cl_event event) {
  if (const auto* own = Event::from(event)) return own->queue().handle;
  cl_command_queue queue = nullptr;
  driver::api().clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), static_cast<void*>(&queue),
                               nullptr);
  return queue;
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
      its = own->queue().context;
    } else if (event == nullptr ||
               driver::api().clGetEventInfo(event, CL_EVENT_CONTEXT, sizeof(cl_context), &its, nullptr) != CL_SUCCESS) {
      return CL_INVALID_EVENT_WAIT_LIST;
    }
    if (its != context) return CL_INVALID_CONTEXT;
  }
  return CL_SUCCESS;
}

}  // namespace reprise::runtime
