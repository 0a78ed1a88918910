#include "capture/backlog.hpp"

#include <algorithm>

#include "capture/launch.hpp"
#include "capture/runner.hpp"
#include "capture/user_events.hpp"
#include "runtime/exit.hpp"
#include "support/clock.hpp"

namespace reprise::capture {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kNoCommand = ~std::uint64_t{0};
// Lists that grow may take as much again.
constexpr std::uint64_t kMostBytes = 32 << 20;
// A caller may itself be what the backlog waits for, as a callback is. So one that sees no progress gets more room.
constexpr auto kPatience = 250ms;
constexpr std::uint64_t kExtraBytes = 1 << 20;
// The worker lets commands gather, and leaves a short burst to the thread that is about to wait for it.
constexpr auto kLinger = 40us;
// A thread that may not block gives the other backlogs their turn after so many steps.
constexpr int kStepsInATurn = 64;

// With the allocator's own share.
std::uint32_t bytesOf(const graph::Node& node) {
  const auto* launch = std::get_if<graph::Launch>(&node);
  const std::size_t arguments =
      launch == nullptr ? 128 : launch->arguments.list.size() * 32 + launch->arguments.wide.size();
  return sizeof(node) + arguments + 64;
}

}  // namespace

Backlog::Backlog(std::shared_ptr<Device> device, bool profiles)
    : runner_(std::make_unique<Runner>(*this, std::move(device), profiles)) {}

Backlog::~Backlog() = default;

bool Backlog::isHindered() const { return user_events::anyUnset() && lastHindered_ > finished(); }

void Backlog::makeRoom(std::unique_lock<std::mutex>& lock, bool isHindered) {
  if (bytes_ < kMostBytes) extraRoom_ = 0;
  if (bytes_ < kMostBytes + extraRoom_ || isHindered || Runner::isCallersThread()) return;
  const runtime::Waiting waiting;
  while (bytes_ >= kMostBytes + extraRoom_) {
    wanted_ = 0;
    if (progressed_.wait_for(lock, kPatience) != std::cv_status::timeout) continue;
    extraRoom_ += kExtraBytes;
    return;
  }
}

std::uint64_t Backlog::add(std::unique_lock<std::mutex>& lock, Command&& command, bool isHindered) {
  const auto number = appended() + 1;
  command.bytes = sizeof(command) + command.waits.size() * sizeof(cl_event) + (command.playback ? sizeof(Playback) : 0);
  if (auto* const event = command.event.own()) {
    event->command = number;
    command.bytes += sizeof(runtime::Event);
  }
  if (isHindered && (!command.isMarker() || !command.waits.empty())) lastHindered_ = number;
  bytes_ += command.bytes;
  incoming_.push_back(std::move(command));
  // The worker had these lines last, and letting go of the lock would wait for each.
  if (constexpr std::size_t kAhead = 8; incoming_.size() + kAhead < incoming_.capacity()) {
    __builtin_prefetch(incoming_.data() + incoming_.size() + kAhead, 1);
  }
  appended_.store(number, std::memory_order_release);
  leaveRestToWorker(lock);
  return number;
}

std::uint64_t Backlog::append(Command command, bool isHindered) {
  std::unique_lock lock(mutex_);
  makeRoom(lock, isHindered);
  if (command.node) bytes_ += command.nodeBytes = bytesOf(*command.node);
  return add(lock, std::move(command), isHindered);
}

std::uint64_t Backlog::appendLaunch(const runtime::KernelTarget& target, const graph::Range& range, Command&& command) {
  const auto& arguments = target.kernel->arguments();
  constexpr std::uint64_t kScatter = 0x9e3779b97f4a7c15;
  std::uint64_t hash = (reinterpret_cast<std::uintptr_t>(&target) + range.items[0]) * kScatter;
  for (const auto& argument : arguments.list) hash = (hash + argument.value) * kScatter;

  std::unique_lock lock(mutex_);
  makeRoom(lock, false);
  auto& hint = recent_[hash >> (64 - kRecentBits)];
  const auto* known = hint < incoming_.size() ? std::get_if<graph::Launch>(incoming_[hint].node.get()) : nullptr;
  if (known != nullptr && known->kernel.get() == &target && known->range == range && known->arguments == arguments) {
    auto& earlier = incoming_[hint];
    command.node = std::exchange(earlier.node, graph::NodeRef(graph::NodeRef(), earlier.node.get()));
    std::swap(command.nodeBytes, earlier.nodeBytes);
  } else {
    command.node = captureLaunch(target, range);
    bytes_ += command.nodeBytes = bytesOf(*command.node);
  }
  hint = incoming_.size();
  return add(lock, std::move(command), false);
}

void Backlog::noteRelease(std::uint64_t serial) {
  // One that is left out costs only a store.
  constexpr std::size_t kMostForEachCommand = 4;
  const std::lock_guard lock(mutex_);
  if (releases_.size() < kMostForEachCommand * (incoming_.size() + 1)) releases_.push_back({appended(), serial});
}

void Backlog::leaveRestToWorker(std::unique_lock<std::mutex>& lock) {
  if (isScheduled_ || runningThread_ != std::thread::id() || isIdle()) return;
  isScheduled_ = true;
  lock.unlock();
  runtime::resumeThreads();
  try {
    runtime::schedule(shared_from_this(), kLinger);
  } catch (const std::exception&) {
    // With no thread to be had, the commands run when the application waits for them.
    lock.lock();
    isScheduled_ = false;
  }
}

bool Backlog::runUntil(std::unique_lock<std::mutex>& lock, std::uint64_t command, bool mayBlock) {
  const bool isWorker = command == kNoCommand;
  runningThread_ = std::this_thread::get_id();
  bool hasMoved = true;
  for (int steps = 0; hasMoved && finished() < std::min(command, appended()); ++steps) {
    if ((!mayBlock && steps == kStepsInATurn) || (isWorker && runtime::threadsAreStopping())) break;
    if (!incoming_.empty()) taken_.swap(incoming_);
    takenReleases_.swap(releases_);
    lock.unlock();
    runner_->take(taken_, takenReleases_);
    // A worker is not held for as long as a user event may take.
    hasMoved = runner_->step({mayBlock, mayBlock && !(isWorker && isHindered()), isWorker});
    lock.lock();
    if (hasMoved) stalledAt_ = 0;
    bytes_ -= runner_->takeFreedBytes();
    finished_.store(runner_->finished(), std::memory_order_release);
    if (finished() >= wanted_) {
      wanted_ = kNoCommand;
      progressed_.notify_all();
    }
  }
  runningThread_ = {};
  if (wanted_ != kNoCommand) progressed_.notify_all();
  return hasMoved;
}

runtime::Task::Delay Backlog::work(bool mayBlock) noexcept {
  std::unique_lock lock(mutex_);
  const bool isMine = runningThread_ == std::thread::id();
  const bool hasMoved = isMine && !isIdle() && runUntil(lock, kNoCommand, mayBlock);
  if (!isMine || isIdle()) {
    isScheduled_ = false;
    return std::nullopt;
  }
  if (hasMoved) return 0us;
  // The longer nothing has happened, the rarer the looks.
  const auto now = hostNanoseconds();
  if (stalledAt_ == 0) stalledAt_ = now;
  const std::chrono::microseconds stalled((now - std::min(std::max(stalledAt_, user_events::lastSetAt.load()), now)) /
                                          1000);
  return std::clamp<std::chrono::microseconds>(stalled / 8, 10us, isHindered() ? 20ms : 1ms);
}

void Backlog::waitFor(std::uint64_t command) {
  if (finished() >= command) return;
  const runtime::Waiting waiting;
  std::unique_lock lock(mutex_);
  while (finished() < command) {
    if (runningThread_ == std::thread::id()) {
      runUntil(lock, command, true);
      continue;
    }
    driver::require(runningThread_ != std::this_thread::get_id(), CL_INVALID_OPERATION,
                    "a callback may not wait for the queue that called it");
    wanted_ = std::min(wanted_, command);
    progressed_.wait(lock);
  }
  leaveRestToWorker(lock);
}

bool Backlog::helpUntil(std::uint64_t deadline) {
  while (!isIdle() && hostNanoseconds() < deadline) {
    std::unique_lock lock(mutex_);
    if (runningThread_ == std::thread::id() && !isIdle()) runUntil(lock, appended(), false);
    leaveRestToWorker(lock);
    if (lock.owns_lock()) lock.unlock();
    std::this_thread::yield();
  }
  return isIdle();
}

void Backlog::startLonePlayback() {
  if (appended() != finished() + 1) return;
  std::unique_lock lock(mutex_);
  if (incoming_.empty() || !incoming_.back().playback) return;
  // A first run may have to compile.
  const auto& loop = incoming_.back().playback->sequence->loop;
  if (!loop || !loop->backends().haveArrived()) return;
  lock.unlock();
  helpUntil(hostNanoseconds() + std::chrono::nanoseconds(kLinger).count());
}

// The application may expect its context to go with its last queue.
void Backlog::close() {
  std::unique_ptr<Runner> runner;
  const std::lock_guard lock(mutex_);
  if (runningThread_ == std::thread::id() && isIdle()) runner = std::move(runner_);
}

}  // namespace reprise::capture
