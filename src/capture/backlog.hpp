// Commands that the layer holds back, and runs in order. One of its few workers runs them, unless a thread that waits
// for them gets there first.
#pragma once

#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "capture/command.hpp"
#include "runtime/kernels/kernel.hpp"
#include "runtime/threads.hpp"

namespace reprise::capture {

class Device;
class Runner;

// Any thread may use it.
class Backlog : public runtime::Timeline, public runtime::Task, public std::enable_shared_from_this<Backlog> {
 public:
  Backlog(std::shared_ptr<Device> device, bool profiles);
  ~Backlog() override;

  // These return the command's number. They wait while the backlog is full, unless its queue `isHindered`.
  std::uint64_t append(Command command, bool isHindered);
  // The command gets the kernel's present arguments, all of which are valid. Equal launches usually share a node.
  std::uint64_t appendLaunch(const runtime::KernelTarget& target, const graph::Range& range, Command&& command);

  // Every pending command that uses the buffer is in this backlog, or one that a command of it waits for.
  void noteRelease(std::uint64_t serial);

  // Whether a command may be waiting for a user event, so that the application's thread must not wait for it.
  [[nodiscard]] bool isHindered() const;

  void waitFor(std::uint64_t command) override;
  // Never blocks. Returns whether all commands have ended by then.
  bool helpUntil(std::uint64_t deadline);
  // Starts a command buffer that is all there is, sooner than a worker could wake. Never blocks.
  void startLonePlayback();
  // No more commands will come. Those that have come still run.
  void close();

  Delay work(bool mayBlock) noexcept override;

 private:
  // The caller of these has the lock, which some of them let go of meanwhile.
  void makeRoom(std::unique_lock<std::mutex>& lock, bool isHindered);
  std::uint64_t add(std::unique_lock<std::mutex>& lock, Command&& command, bool isHindered);
  // Returns false if it had to stop at something that it may not wait for.
  bool runUntil(std::unique_lock<std::mutex>& lock, std::uint64_t command, bool mayBlock);
  void leaveRestToWorker(std::unique_lock<std::mutex>& lock);

  std::atomic<std::uint64_t> lastHindered_ = 0;

  std::mutex mutex_;  // Guards the rest, but the last three, which belong to the thread in `runningThread_`.
  std::vector<Command> incoming_;
  std::vector<PendingRelease> releases_;
  // Indices into `incoming_`, by the top bits of a launch's hash; they may be stale.
  static constexpr unsigned kRecentBits = 11;
  std::array<std::uint32_t, 1U << kRecentBits> recent_{};
  std::uint64_t bytes_ = 0;
  std::uint64_t extraRoom_ = 0;
  std::condition_variable progressed_;
  std::uint64_t wanted_ = ~std::uint64_t{0};  // The first command that a thread sleeps for.
  std::uint64_t stalledAt_ = 0;
  bool isScheduled_ = false;
  std::thread::id runningThread_;
  std::vector<Command> taken_;
  std::vector<PendingRelease> takenReleases_;
  std::unique_ptr<Runner> runner_;
};

}  // namespace reprise::capture
