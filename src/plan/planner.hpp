// Watches what the application enqueues on one device, and says which way each command should take.
#pragma once

#include <mutex>

#include "plan/group_sizes.hpp"
#include "plan/loop.hpp"
#include "plan/loop_detector.hpp"
#include "plan/pass.hpp"

namespace reprise::plan {

// A larger read or write ends a run of held-back commands.
constexpr std::size_t kLargestFusedTransfer = 64 << 10;

struct Route {
  enum Kind : std::uint8_t {
    ToDriver,
    ToBacklog,  // It will be cut into runs, and each given to the fastest backend.
    ToRing,     // Straight to the live kernel, since the application is about to wait for it.
  };
  // Keeps the loop with its live backend, for the price of one reference.
  struct LiveLoop {
    std::shared_ptr<Loop> loop;
    std::shared_ptr<const backend::live::Live> live;
  };

  // For a launch that goes to the driver: a step in finding out whether the device keeps up.
  enum class Probe : std::uint8_t { None, Mark, Look };

  Kind kind = ToDriver;
  std::shared_ptr<const LiveLoop> ring;
  Probe probe = Probe::None;
};

// Any thread may use it.
class Planner : public std::enable_shared_from_this<Planner> {
 public:
  Planner(cl_context context, cl_device_id device);
  // Starts to read the device's remembered loops, for a planner that is yet to come.
  static void prefetchLoops(cl_device_id device);
  // Starts to load the loops that this command line ran before.
  void recallLoops();

  [[nodiscard]] Resources& resources() const { return *resources_; }

  // Whether commands go to the driver for now, and their waits are not timed.
  [[nodiscard]] bool isResting() const { return resting_.isOpen() || isOff_; }
  // Whether this launch is one of them. If so, it needs no route.
  bool letsPass(graph::FunctionId function) { return resting_.admits(function) || isOff_; }
  Route routeLaunch(const std::shared_ptr<runtime::KernelFunction>& function);
  // For a copy, a fill or a marker.
  Route routeOther();
  Route routeTransfer(std::size_t bytes);
  // For a command that was routed to the backlog, while the device keeps up: to the ring, if there is one.
  Route routeShortcut();
  // For a launch with no local size: gives it the driver's choice, if that is known and its fusion depends on it.
  void completeRange(const runtime::KernelTarget& target, graph::Range& range);
  // A probe's look has found its mark passed. `isProfiled` if the launch has an event with times.
  void noteKeptUp(bool isProfiled);
  // A command that cannot be in a held-back run.
  void noteBreak();
  // The application's wait has returned.
  void noteWait(std::uint64_t now);

  [[nodiscard]] bool hasLoop() const { return hasLoop_.load(std::memory_order_relaxed); }
  // Null if there is none. For 0, the latest.
  std::shared_ptr<Loop> loopOf(graph::FunctionId function);
  // Command buffers with the same kernels share one. There is at least one kernel.
  std::shared_ptr<Loop> loopForCommandBuffer(Functions functions);
  // Empty if loops may be fused. The first call probes an unknown driver, so only a loop should ask.
  [[nodiscard]] const std::string& whyNoFusion() const;

 private:
  // Commands from one wait to a later one, all of which take the same way.
  struct Period {
    std::shared_ptr<Loop> loop;
    std::shared_ptr<const Route::LiveLoop> ring;
    std::uint64_t began = 0;
    std::uint64_t commands = 0;
    bool isTimed = true;
    bool awaitsBackend = false;  // None had arrived when it began.
    bool hasHeldBack = false;
  };
  // How many commands the application enqueues in a row, between two of something.
  struct RunLength {
    std::uint64_t present = 0;
    std::uint64_t last = 0;
    std::uint32_t sinceLaunch = 0;  // Ends.

    [[nodiscard]] std::uint64_t longest() const { return std::max(present, last); }
    // A few transfers between two long runs say nothing of the second's length.
    void end() {
      constexpr std::uint32_t kFewTransfers = 8;
      if (present == 0) return;
      if (sinceLaunch == 0 || sinceLaunch > kFewTransfers) last = present;
      present = 0;
      sinceLaunch = std::min(sinceLaunch, kFewTransfers) + 1;
    }
  };

  // The caller of these has the lock.
  void findLoopOf(LoopDetector::Function& function, graph::FunctionId id);
  static const std::shared_ptr<Loop>& serving(const std::shared_ptr<Loop>& loop);
  void beginPeriod(std::shared_ptr<Loop> loop);
  void abandonPeriodIfLosing();
  void goLiveIfArrived();
  void endRun();
  void beginRest();
  void endRest();
  Route route(std::unique_lock<std::mutex>& lock);
  Route::Probe nextProbe();
  [[nodiscard]] double timeInPeriod() const;

  const std::shared_ptr<Resources> resources_;
  const std::shared_ptr<GroupSizes> groupSizes_;
  mutable std::once_flag asked_;
  mutable std::string whyNoFusion_;
  mutable std::atomic<bool> isOff_;  // It is known that nothing will be fused.
  std::atomic<bool> hasLoop_ = false;
  Pass streaming_;  // To the backlog, for the launches of a long run.
  Pass resting_;    // To the driver, for a loop that stays there for now. Its waits go unseen too.

  std::mutex mutex_;  // Guards the rest. A loop's own lock may be taken under it.
  LoopDetector detector_;
  std::vector<std::shared_ptr<Loop>> recalled_;
  std::vector<std::weak_ptr<Loop>> recorded_;
  Period period_;
  std::shared_ptr<const Route::LiveLoop> shortcut_;
  RunLength betweenWaits_;
  RunLength betweenBreaks_;
  std::uint64_t untimed_ = 0;
  std::uint64_t probed_ = 0;  // Launches, in long runs that were not yet admitted.
};

}  // namespace reprise::plan
