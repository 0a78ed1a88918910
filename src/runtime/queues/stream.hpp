// A backlog of commands that run in order. A worker runs them, unless a thread that waits for them gets there first.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/queues/chunk.hpp"
#include "runtime/queues/user_events.hpp"

namespace reprise::runtime {

class LoopWatcher;
class Runner;

class Stream : public std::enable_shared_from_this<Stream> {
 public:
  struct Setup {
    cl_context context = nullptr;
    cl_device_id device = nullptr;
    bool profiles = false;
    std::shared_ptr<LoopWatcher> loops;  // Null for a stream of jobs alone.
  };
  explicit Stream(Setup setup);
  ~Stream();

  // Commands are numbered from 1; so many have been appended, and so many have ended.
  [[nodiscard]] std::uint64_t appended() const { return appended_.load(std::memory_order_acquire); }
  [[nodiscard]] std::uint64_t finished() const { return finished_.load(std::memory_order_acquire); }
  [[nodiscard]] bool isIdle() const { return finished() >= appended(); }
  // Whether a command may be waiting for a user event, so that the application's thread must not wait for it.
  [[nodiscard]] bool isHindered() const { return user_events::anyUnset() && lastHindered_ > finished(); }

  // `describe` adds the command's own data to a chunk, and returns its index there. Waits if the backlog is full.
  template <class Describe>
  std::uint64_t append(Chunk::Kind kind, WaitList waits, EventReference event, Describe describe) {
    std::unique_lock lock(mutex_);
    if (open_ == nullptr || open_->isFull()) openChunk(lock);
    auto& chunk = *open_;
    const auto firstWait = static_cast<std::uint32_t>(chunk.waits.size());
    for (auto* const wait : waits.all()) chunk.waits.push_back(EventReference::retain(wait));
    const auto index = static_cast<std::uint32_t>(describe(chunk));
    const auto ticket = appended_.load(std::memory_order_relaxed) + 1;
    if (auto* const own = event.own()) {
      own->ticket = ticket;
      ++chunk.events;
    }
    chunk.commands.push_back({kind, index, firstWait, waits.count, std::move(event)});
    if (user_events::anyUnset() && (kind != Chunk::Kind::Marker || waits.count != 0)) lastHindered_ = ticket;
    appended_.store(ticket, std::memory_order_release);
    if (asleep_ && !running_) wakeWorker(lock);
    return ticket;
  }

  void waitFor(std::uint64_t ticket);
  // The status of the first command that has failed since the last call, or CL_SUCCESS.
  cl_int takeFailure() { return failure_.load(std::memory_order_relaxed) == 0 ? 0 : failure_.exchange(CL_SUCCESS); }
  // No more commands will come. Those that have come still run.
  void close();

 private:
  void openChunk(std::unique_lock<std::mutex>& lock);
  void wakeWorker(std::unique_lock<std::mutex>& lock);
  void work();
  void runUntil(std::unique_lock<std::mutex>& lock, std::uint64_t ticket);

  const Setup setup_;
  std::atomic<std::uint64_t> appended_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
  std::atomic<std::uint64_t> lastHindered_ = 0;
  std::atomic<cl_int> failure_ = CL_SUCCESS;

  std::mutex mutex_;
  std::deque<std::unique_ptr<Chunk>> chunks_;
  Chunk* open_ = nullptr;  // The last of them.
  std::vector<std::unique_ptr<Chunk>> spare_;
  std::condition_variable workArrived_;
  std::condition_variable progressed_;
  std::uint64_t wanted_ = ~std::uint64_t{0};  // The first ticket that a thread sleeps for.
  bool hasWorker_ = false;
  bool asleep_ = true;
  bool closed_ = false;
  bool running_ = false;  // Some thread has the runner.
  std::thread::id runningThread_;
  std::unique_ptr<Runner> runner_;
};

}  // namespace reprise::runtime
