// Keeps one queue's commands in order across the three places where they run: the driver's queue, the backlog and the
// device's ring. A marker makes the backlog wait for the driver's queue, and a barrier on a user event does the
// reverse. The ring is entered only when the other two are empty.
#pragma once

#include <algorithm>
#include <unordered_set>

#include "capture/backlog.hpp"
#include "capture/device.hpp"
#include "runtime/exit.hpp"

namespace reprise::capture {

// Any thread may use it.
class Ordering {
 public:
  // `queue` owns it.
  Ordering(const runtime::QueueInfo& queue, runtime::Shared& owner, std::shared_ptr<Device> device);
  Ordering(const Ordering&) = delete;
  Ordering& operator=(const Ordering&) = delete;
  ~Ordering();

  [[nodiscard]] const runtime::QueueInfo& info() const { return queue_; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Backlog& backlog() const { return *backlog_; }
  [[nodiscard]] runtime::EventReference newEvent(runtime::Timeline& timeline, cl_command_type type,
                                                 std::shared_ptr<void> attachment = nullptr) const;

  // Rises with every command that may still be pending.
  [[nodiscard]] std::uint64_t commandsSoFar() const { return passed_ + backlog_->appended() + inRing_; }
  // Whether the backlog has commands that the driver's queue does not wait for.
  [[nodiscard]] bool isHoldingBack() const {
    const auto last = backlog_->appended();
    return last > awaitedByDriver_.load(std::memory_order_acquire) && last > backlog_->finished();
  }
  [[nodiscard]] bool isIdleButForRing() const {
    return backlog_->isIdle() && (followed_ >= passed_ || unfinished_ > passed_);
  }
  // Whether a command for the driver needs no `beforeDriver`.
  [[nodiscard]] bool isLeftToDriver() const {
    const auto* ring = device_->ring();
    return backlog_->isIdle() && (ring == nullptr || !ring->isActive());
  }
  // Whether the backlog's last command follows all earlier ones, precedes all later ones, and is sure to end.
  [[nodiscard]] bool endsWithBacklog() const;
  // How many commands the driver's queue has taken since the application last waited.
  [[nodiscard]] std::uint64_t depthInDriver() const {
    const auto ended = std::max(followed_.load(), passedAtWait_.load());
    return passed_ - ended;
  }

  // One of these comes before each command. Those that return false leave the command to go another way.
  void beforeBacklog(bool isHindered);
  bool beforeRing();
  // Whether the next command in the ring need not wait for the event. One that is about to end gets a moment.
  bool isMetInRing(cl_event event);
  // For a caller that `waitsHere`, the earlier commands end first.
  void beforeDriver(bool waitsHere);
  // Gives a short backlog a moment to end, so that later commands need not join it. Returns whether it has.
  bool drainBacklog();

  // The same for the driver's queue.
  bool drainDriver();
  [[nodiscard]] bool mayBeBusyInDriver() const;

  [[nodiscard]] std::uint64_t passed() const { return passed_; }
  void notePassed() {
    ++passed_;
    device_->notePassed();
  }
  void noteInRing(std::uint64_t command);
  // The first so many of the driver's commands have ended.
  void noteEnded(std::uint64_t passed);
  void noteBarrier(driver::Event barrier);
  void noteWait() { passedAtWait_.store(passed_, std::memory_order_relaxed); }

  // The driver's later commands wait for the backlog so far.
  void holdUpDriver();
  // In an out-of-order queue, commands that may wait for a user event must not wait for each other.
  void appendAside(const std::function<Command(Backlog&)>& make);
  // Comes before anything that waits for all of the driver's queue: a marker, a barrier or a finish.
  void showAsideToDriver();

  cl_int flush();
  // The driver's clFinish proves nothing to the backlog or the ring: one driver's skips what was already flushed.
  cl_int finish() {
    const runtime::Waiting waiting;
    const auto passed = passed_.load();
    if (finishOwnCommands(passed)) {
      if (const cl_int status = driver::api().clFinish(queue_.handle); status != CL_SUCCESS) return status;
      unfinished_.store(passed + 1, std::memory_order_release);
    }
    return takeFailure();
  }
  // The status of the first command that has failed since the last call, or CL_SUCCESS.
  cl_int takeFailure() {
    const cl_int status = backlog_->takeFailure();
    return inRing_ == 0 && queue_.isInOrder() ? status : std::min(status, takeFailureElsewhere());
  }

 private:
  // Returns whether the driver must finish too, for its first so many commands.
  bool finishOwnCommands(std::uint64_t passed);
  cl_int takeFailureElsewhere();
  template <class Status>
  bool endsInAMoment(Status status);
  void holdUpDriver(Backlog& backlog);
  Backlog& idleSideBacklog();
  void followDriver(bool isHindered);
  void followRing(std::uint64_t command);

  const runtime::QueueInfo& queue_;
  runtime::Shared& owner_;
  const std::shared_ptr<Device> device_;
  const std::shared_ptr<Backlog> backlog_;

  std::atomic<std::uint64_t> passed_ = 0;        // Commands that the driver's queue has taken.
  std::atomic<std::uint64_t> followed_ = 0;      // How many of them have ended, or hold up the backlog until they do.
  std::atomic<std::uint64_t> flushed_ = 0;       // How many of them have been flushed.
  std::atomic<std::uint64_t> unfinished_ = 1;    // The first that the driver's clFinish has not covered, or less.
  std::atomic<std::uint64_t> passedAtWait_ = 0;  // How many there were when the application last waited for an event.
  std::atomic<std::uint64_t> awaitedByDriver_ = 0;  // The backlog's last command that the driver's queue waits for.
  std::atomic<std::uint64_t> inRing_ = 0;           // The queue's last command in the ring.
  std::atomic<std::uint64_t> ringFollowed_ = 0;     // The ring's last command that the backlog waits for.
  std::atomic<std::uint64_t> gaveUpAt_ = ~std::uint64_t{0};  // The device's waits(), when draining last took too long.

  // Guards the rest. Under it, the markers and barriers reach the backlog and the driver in the same order.
  std::recursive_mutex mutex_;
  std::vector<std::shared_ptr<Backlog>> sideBacklogs_;
  std::unordered_set<Backlog*> unshown_;  // Those with a command that no marker of the driver's waits for.
  driver::Event lastBarrier_;
};

}  // namespace reprise::capture
