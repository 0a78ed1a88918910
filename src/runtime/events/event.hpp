// The event of a command that the layer runs itself. The driver never sees it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "driver/handle.hpp"
#include "runtime/events/timeline.hpp"
#include "runtime/objects/own_handle.hpp"

namespace reprise::runtime {

// What an event tells of its queue.
struct QueueInfo {
  cl_command_queue handle = nullptr;
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  cl_command_queue_properties properties = 0;

  [[nodiscard]] bool profiles() const { return (properties & CL_QUEUE_PROFILING_ENABLE) != 0; }
  [[nodiscard]] bool isInOrder() const { return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
};

// When a command ran, on the driver's profiling clock.
struct Times {
  cl_ulong started = 0;
  cl_ulong ended = 0;
  std::int64_t hostToDevice = 0;  // What to add to a reading of the host's clock.
};

// The type of a marker that only keeps order. It never fails, since that can ruin a driver's queue.
constexpr cl_command_type kOrderingMarker = 0;

class Event : OwnHandle {
 public:
  using Callback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

  // Null for a driver's event.
  static Event* from(cl_event handle) {
    return isOwn(handle) ? static_cast<Event*>(reinterpret_cast<OwnHandle*>(handle)) : nullptr;
  }
  cl_event handle() { return reinterpret_cast<cl_event>(static_cast<OwnHandle*>(this)); }

  // With one reference. `queue` keeps the timeline alive.
  Event(std::shared_ptr<const QueueInfo> queue, Timeline& timeline, cl_command_type type,
        std::shared_ptr<void> attachment = nullptr);

  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void release() {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }
  [[nodiscard]] cl_uint references() const { return references_.load(std::memory_order_relaxed); }
  // With its command's reference alone, and no proxy, nobody can learn how the event stands.
  [[nodiscard]] bool isObserved() const { return references_ > 1 || watched_; }

  [[nodiscard]] const QueueInfo& queue() const { return *queue_; }
  [[nodiscard]] Timeline& timeline() const { return timeline_; }
  [[nodiscard]] cl_command_type type() const { return type_; }
  [[nodiscard]] const std::shared_ptr<void>& attachment() const { return attachment_; }
  [[nodiscard]] cl_int status() const { return status_.load(); }
  // These return the status.
  cl_int poll();
  cl_int wait();

  void addCallback(cl_int when, Callback callback, void* userData);
  // A user event of the driver's that ends as this one does, for the driver's wait lists.
  driver::Event proxy();

  // Before the event ends.
  void setTimes(const Times& times);
  [[nodiscard]] cl_ulong time(cl_profiling_info name) const;

  // notify() must follow, with no lock held: the driver may run the application's callbacks in it.
  void storeStatus(cl_int status) { status_ = type_ == kOrderingMarker ? CL_COMPLETE : status; }
  void notify() {
    if (watched_) tellWatchers();
  }
  void setStatus(cl_int status) {
    storeStatus(status);
    notify();
  }

  std::uint64_t command = 0;  // Its number in the timeline.

 private:
  struct Watcher {
    cl_int when;
    Callback callback;
    void* userData;
  };

  ~Event() = default;
  void tellWatchers();

  std::atomic<cl_uint> references_ = 1;
  std::atomic<cl_int> status_ = CL_SUBMITTED;
  std::atomic<bool> watched_ = false;
  cl_command_type type_;
  std::shared_ptr<const QueueInfo> queue_;
  Timeline& timeline_;
  std::shared_ptr<void> attachment_;
  cl_ulong queued_ = 0;  // On the host's clock until setTimes.
  cl_ulong started_ = 0;
  cl_ulong ended_ = 0;

  std::mutex mutex_;  // Guards the rest.
  std::vector<Watcher> watchers_;
  driver::Event proxy_;
  bool proxyIsSet_ = false;
};

// One reference to an event of the layer's or of the driver's.
class EventReference {
 public:
  EventReference() = default;
  static EventReference adopt(cl_event event);
  static EventReference retain(cl_event event);

  EventReference(EventReference&& other) noexcept : event_(std::exchange(other.event_, nullptr)) {}
  EventReference& operator=(EventReference&& other) noexcept {
    std::swap(event_, other.event_);
    return *this;
  }
  ~EventReference() {
    if (event_ != nullptr) release();
  }

  [[nodiscard]] cl_event get() const { return event_; }
  [[nodiscard]] Event* own() const { return Event::from(event_); }
  // Gives the application a reference to an event of the layer's, if it has asked for one.
  void giveTo(cl_event* result) const {
    if (result == nullptr) return;
    own()->retain();
    *result = event_;
  }

 private:
  void release();

  cl_event event_ = nullptr;
};

// For either kind of event. To a later command of `timeline`, one of that timeline's is complete unless it has failed.
cl_int statusSeenFrom(const Timeline& timeline, cl_event event);
// Returns the final status.
cl_int awaitEvent(cl_event event);
// Null for a user event.
cl_command_queue queueOf(cl_event event);

struct WaitList {
  cl_uint count = 0;
  const cl_event* events = nullptr;

  [[nodiscard]] std::span<const cl_event> all() const { return {events, events == nullptr ? 0 : count}; }
  // The code that an enqueue call returns for it.
  [[nodiscard]] cl_int check(cl_context context) const {
    return count == 0 && events == nullptr ? CL_SUCCESS : checkEach(context);
  }

 private:
  [[nodiscard]] cl_int checkEach(cl_context context) const;
};

}  // namespace reprise::runtime
