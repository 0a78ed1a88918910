// The event of a command that the layer holds back. The driver never sees it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "driver/handle.hpp"
#include "runtime/objects/own_handle.hpp"

namespace reprise::runtime {

class Queue;
class Stream;

// The type of the marker that lets the driver's queue go on. It never fails, since that can ruin a queue.
constexpr cl_command_type kGate = 0;

class Event : OwnHandle {
 public:
  using Callback = void(CL_CALLBACK*)(cl_event, cl_int, void*);
  struct Times {
    cl_ulong queued = 0;  // On the host's clock until the command has run.
    cl_ulong started = 0;
    cl_ulong ended = 0;
  };

  // Null for a driver's event.
  static Event* from(cl_event handle) {
    return isOwn(handle) ? static_cast<Event*>(reinterpret_cast<OwnHandle*>(handle)) : nullptr;
  }
  cl_event handle() { return reinterpret_cast<cl_event>(static_cast<OwnHandle*>(this)); }

  // With one reference.
  Event(Queue& queue, Stream& stream, cl_command_type type, std::shared_ptr<void> attachment = nullptr);
  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void release() {
    if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }

  [[nodiscard]] cl_uint references() const { return references_.load(std::memory_order_relaxed); }
  // With the chunk's reference alone, and no twin, nobody can learn how the event stands.
  [[nodiscard]] bool isObserved() const { return references_ > 1 || watched_; }
  [[nodiscard]] Queue& queue() const { return *queue_; }
  [[nodiscard]] Stream& stream() const { return stream_; }
  [[nodiscard]] cl_command_type type() const { return type_; }
  [[nodiscard]] cl_int status() const { return status_.load(); }
  [[nodiscard]] const std::shared_ptr<void>& attachment() const { return attachment_; }

  // Returns the final status.
  cl_int wait();
  void addCallback(cl_int when, Callback callback, void* userData);
  // A user event of the driver's that ends as this one does, for the driver's wait lists.
  driver::Event twin();
  void setStatus(cl_int status);

  std::uint64_t ticket = 0;  // The command's number in its stream.
  Times times;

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
  std::shared_ptr<Queue> queue_;
  Stream& stream_;
  std::shared_ptr<void> attachment_;

  std::mutex mutex_;
  std::vector<Watcher> watchers_;
  driver::Event twin_;
  bool twinIsSet_ = false;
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
  // Whether a later command of `stream` may start without waiting for it.
  [[nodiscard]] bool isMetIn(const Stream& stream) const;

 private:
  void release();
  cl_event event_ = nullptr;
};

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

cl_ulong hostNanoseconds();

}  // namespace reprise::runtime
