#include "runtime/queues/stream.hpp"

#include <algorithm>
#include <chrono>

#include "runtime/queues/runner.hpp"
#include "runtime/threads.hpp"
#include "support/os/threads.hpp"

namespace reprise::runtime {
namespace {

constexpr std::uint64_t kNoTicket = ~std::uint64_t{0};
// With the runner's, a backlog is less than 64 MiB.
constexpr std::size_t kMostChunks = 3;
constexpr std::size_t kSpareChunks = 3;
// The worker lets commands gather, and leaves a short burst to the thread that is about to wait for it.
constexpr std::chrono::microseconds kLinger{40};

}  // namespace

Stream::Stream(Setup setup) : setup_(std::move(setup)) {}

Stream::~Stream() = default;

void Stream::openChunk(std::unique_lock<std::mutex>& lock) {
  if (!hasWorker_) {
    watchForExit();
    runner_ = std::make_unique<Runner>(*this, setup_, failure_);
    os::startThread("reprise-queue", [self = shared_from_this()] { self->work(); });
    hasWorker_ = true;
  }
  // Behind a user event, this thread may be the only one that can let the backlog go on.
  while (chunks_.size() >= kMostChunks && !user_events::anyUnset() && !Runner::isCallersThread()) {
    const Waiting waiting;
    wanted_ = 0;
    progressed_.wait(lock);
  }
  if (open_ != nullptr && !open_->isFull()) return;
  if (spare_.empty()) spare_.push_back(std::make_unique<Chunk>());
  open_ = chunks_.emplace_back(std::move(spare_.back())).get();
  spare_.pop_back();
}

void Stream::wakeWorker(std::unique_lock<std::mutex>& lock) {
  asleep_ = false;
  lock.unlock();
  workArrived_.notify_one();
}

void Stream::runUntil(std::unique_lock<std::mutex>& lock, std::uint64_t ticket) {
  running_ = true;
  runningThread_ = std::this_thread::get_id();
  while (finished() < std::min(ticket, appended())) {
    if (runner_->needsChunk() && !chunks_.empty()) {
      if (open_ == chunks_.front().get()) open_ = nullptr;
      runner_->take(std::move(chunks_.front()));
      chunks_.pop_front();
    }
    lock.unlock();
    checkpoint();
    auto emptied = runner_->step();
    lock.lock();
    if (emptied && spare_.size() < kSpareChunks) spare_.push_back(std::move(emptied));
    finished_.store(runner_->finished(), std::memory_order_release);
    if (finished() >= wanted_) {
      wanted_ = kNoTicket;
      progressed_.notify_all();
    }
  }
  running_ = false;
  if (wanted_ != kNoTicket) progressed_.notify_all();
}

void Stream::work() {
  std::unique_lock lock(mutex_);
  const auto isMine = [&] { return !running_ && !isIdle(); };
  for (;;) {
    while (!isMine() && (running_ || !closed_)) {
      asleep_ = true;
      workArrived_.wait(lock);
    }
    asleep_ = false;
    if (!closed_) workArrived_.wait_for(lock, kLinger);
    if (!isMine() && (running_ || !closed_)) continue;
    lock.unlock();
    const AtWork atWork;
    lock.lock();
    if (isMine()) runUntil(lock, kNoTicket);
    if (closed_ && !running_ && isIdle()) {
      const auto runner = std::move(runner_);
      lock.unlock();
      return;
    }
  }
}

void Stream::waitFor(std::uint64_t ticket) {
  if (finished() >= ticket) return;
  const Waiting waiting;
  std::unique_lock lock(mutex_);
  while (finished() < ticket) {
    if (running_) {
      if (runningThread_ == std::this_thread::get_id()) {
        throw driver::Error(CL_INVALID_OPERATION, "a callback may not wait for the queue that called it");
      }
      wanted_ = std::min(wanted_, ticket);
      progressed_.wait(lock);
      continue;
    }
    runUntil(lock, ticket);
    if (asleep_ && (!isIdle() || closed_)) return wakeWorker(lock);
  }
}

void Stream::close() {
  std::unique_ptr<Runner> runner;
  std::unique_lock lock(mutex_);
  closed_ = true;
  // The application may expect its context to go with its last queue.
  if (!running_ && isIdle()) runner = std::move(runner_);
  wakeWorker(lock);
}

}  // namespace reprise::runtime
