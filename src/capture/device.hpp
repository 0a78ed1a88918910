// One context's use of one device. It lasts while there is a queue for them, or pending work.
#pragma once

#include <vector>

#include "capture/buffer_pool.hpp"
#include "plan/planner.hpp"
#include "plan/transfer_choice.hpp"

namespace reprise::capture {

class Backlog;
class Ordering;

// Any thread may use it.
class Device {
 public:
  static std::shared_ptr<Device> of(cl_context context, cl_device_id device);
  // Of the context, or of every context.
  static std::vector<std::shared_ptr<Device>> all(cl_context context = nullptr);
  static std::vector<std::shared_ptr<Device>> withRings(cl_context context = nullptr);

  Device(cl_context context, cl_device_id device);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] plan::Planner& planner() const { return *planner_; }
  [[nodiscard]] backend::live::Ring* ring() const { return planner_->resources().ring(); }

  // The application's wait has returned.
  void noteWait();
  // Does so for a wait that is about to begin, if its end need not be timed, and returns whether it has. The device is
  // still busy then, whereas all that follows a wait delays the next command.
  bool noteWaitEarly();
  [[nodiscard]] std::uint64_t waits() const { return waits_.load(std::memory_order_relaxed); }
  // Whether it has lately waited so often that a call which blocks cannot block for long.
  [[nodiscard]] bool waitsOften() const;

  // For a non-blocking transfer in which the driver would block.
  plan::TransferChoice::Advice adviseOnTransfer();

  void addQueue(Ordering& queue);
  void removeQueue(const Ordering& queue);
  void notePassed() { mayBeBusy_.store(true, std::memory_order_relaxed); }
  // Gives the driver's commands of the other queues a moment to end, since the live kernel would starve them.
  bool drainQueues(const Ordering& own);
  // Whether all commands that are not in the ring are known to have ended.
  [[nodiscard]] bool isIdleButForRing() const;
  // The application has released the buffer. Makes sure that every later command follows those so far, and returns
  // true, if they are all of one in-order queue and sure to end.
  bool orderAfterUses(const runtime::Memory& memory);
  // Later commands of that queue may never end, and so cannot stand for those.
  void markOrderedCommands();

  BufferPool pool;

 private:
  // Before there is another queue, which would not follow them by itself.
  void awaitOrderedCommands();

  const std::shared_ptr<plan::Planner> planner_;
  // Threads may lose each other's changes of these, which are only estimates.
  std::atomic<std::uint64_t> waits_ = 0;
  std::atomic<std::uint64_t> lastWaitAt_ = 0;
  std::atomic<std::uint64_t> lastLateWait_ = 0;  // The number of the last that came long after the one before.

  std::atomic<bool> mayBeBusy_ = false;
  std::atomic<bool> hasAdvised_ = false;  // Since the last wait.

  mutable std::recursive_mutex mutex_;  // Guards the rest.
  std::vector<Ordering*> queues_;
  bool hasLostTrack_ = false;  // A queue was released before its commands were known to have ended.
  std::weak_ptr<Backlog> orderedBacklog_;
  std::uint64_t lastOrdered_ = 0;
  cl_command_queue unmarkedQueue_ = nullptr;  // The driver has some of them there,
  driver::Event orderedMarker_;               // or they end with this.
  plan::TransferChoice transfers_;
};

// Some of a driver's calls, such as a build or a release, would wait for a live kernel of the process.
void stopLiveKernels();

}  // namespace reprise::capture
