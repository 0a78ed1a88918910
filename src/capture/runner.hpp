// Gives a backlog's commands to the backends, as the planner cuts them, and ends their events. One thread at a time
// uses it.
#pragma once

#include <deque>

#include "capture/command.hpp"
#include "capture/device.hpp"
#include "plan/cutting.hpp"

namespace reprise::capture {

class Runner : private plan::Upcoming {
 public:
  Runner(runtime::Timeline& timeline, std::shared_ptr<Device> device, bool profiles);

  // Whether this thread is inside step(), as it is in some of the application's callbacks.
  static bool isCallersThread();

  struct Leave {
    bool mayBlock;   // For the device.
    bool mayAwait;   // The events of others, once no earlier command's end is untold.
    bool mayLinger;  // Until more commands have come. No thread is waiting for these.
  };

  // Leaves the lists empty.
  void take(std::vector<Command>& commands, std::vector<PendingRelease>& releases);
  // Starts or ends some commands, and returns whether it could.
  bool step(Leave leave) noexcept;
  [[nodiscard]] std::uint64_t finished() const { return finished_; }
  std::uint64_t takeFreedBytes() { return std::exchange(freedBytes_, 0); }

 private:
  // A run that a backend has.
  struct Flight {
    plan::Plan plan;
    std::unique_ptr<backend::Ticket> ticket;
    std::vector<std::uint64_t> numbers;  // Of the commands that its nodes are. Empty for a playback's.
    std::vector<graph::NodeRef> body;    // A loop's nodes outlive the commands of its first iteration.
    std::vector<bool> isLaunch;          // For each node of the body, if the run is timed.
    std::uint64_t told = 0;              // How many of its nodes' commands have ended.
    std::uint64_t began = 0;
    bool repeatsBody = false;
    bool mayOverlap = false;  // Later ones like it need not wait for its end.
  };
  // The playback that has started.
  struct Playing {
    std::uint64_t position = 0;
    std::uint64_t end = 0;
    std::uint64_t iterations = 0;
    bool flagIsSet = false;
    runtime::Times times;
  };

  Command& command(std::uint64_t number) { return commands_[number - finished_ - 1]; }
  void extend(std::size_t count) override;
  std::span<const graph::Release> releases() override;
  [[nodiscard]] bool mayGrow() const override;
  [[nodiscard]] std::size_t pending() const override { return commands_.size(); }

  // runner.cpp
  bool start(Leave leave);
  [[nodiscard]] cl_int awaitList(const Command& next, bool mayAwait) const;
  // Empty while it lingers.
  std::optional<plan::Plan> planNodes(Command& next);
  bool lingers(std::uint64_t patience);
  // The device is idle, and the application has enqueued too little for a fused run.
  void noteKeptUp(const graph::Node& next);
  plan::Plan planForDriver(std::size_t most);
  bool submit(plan::Plan plan, bool mayBlock);
  bool followsLiveKernel(bool mayBlock);
  bool recover(const plan::Plan* refused);
  bool hasEndedOrNaps(Flight& oldest) const;
  bool advanceOldest(bool mayBlock);
  void endNodes(Flight& flight, std::uint64_t count, cl_int status);
  void noteTime(const Flight& flight, const backend::Progress& progress) const;
  void endOldest(cl_int status, const runtime::Times& times);
  void fail(cl_int status, const std::string& message);
  runtime::Times stamp();

  // runner_playback.cpp
  std::optional<plan::Plan> planPlayback(Playback& playback);
  void notePlayed(const Flight& flight, backend::Progress& progress, bool isOver);
  void endPlayback(cl_int status);

  runtime::Timeline& timeline_;
  const std::shared_ptr<Device> device_;
  const bool profiles_;
  backend::WorkspacePool::Lease workspace_{nullptr, {nullptr}};

  std::deque<Command> commands_;
  std::deque<PendingRelease> releases_;
  std::uint64_t started_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t freedBytes_ = 0;
  std::deque<Flight> flights_;
  std::optional<Playing> playing_;

  std::vector<std::uint64_t> numbers_;  // Of the upcoming nodes' commands,
  std::uint64_t scanned_ = 0;           // and of the last command that has been looked at for them.
  bool isObserved_ = false;             // One of them has an event.
  bool driverIsNext_ = false;           // A faster backend could not take the next node.
  std::uint64_t stop_ = 0;              // The ring's, which the next run awaits.
  std::uint64_t idleAt_ = 0;            // When the device last kept up,
  std::uint64_t startedWhenIdle_ = 0;   // and with how many commands.
  std::vector<graph::Release> upcomingReleases_;
  bool mayLinger_ = false;
  std::uint64_t lingersSince_ = 0;  // On the host's clock.
  std::uint64_t lingersFrom_ = 0;   // A command's number.
  runtime::Times lastStamp_;
  cl_ulong lastEnded_ = 0;
};

}  // namespace reprise::capture
