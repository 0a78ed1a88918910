// Commands into the ring, and out of it.
#include "backend/live/ring.hpp"

#include <algorithm>
#include <thread>

#include "backend/live/ring_access.hpp"
#include "driver/ring_traits.hpp"
#include "support/clock.hpp"

namespace reprise::backend::live {
namespace {

using namespace std::chrono_literals;

// A waiting thread spins, then lets others have its core between looks, and then sleeps between them.
constexpr std::uint64_t kSpinNanoseconds = 20'000;
constexpr std::uint64_t kYieldNanoseconds = 1'000'000;
constexpr auto kWatchPeriod = 500us;
// How far a relaxed clFinish lets the host run ahead.
constexpr std::uint64_t kLongestLeadNanoseconds = 1'000'000;

const graph::Transfer* transferOf(const graph::Node* node) { return std::get_if<graph::Transfer>(node); }

bool usesHostPointer(const std::shared_ptr<runtime::Memory>& memory) {
  return memory && (memory->flags() & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) != 0;
}

bool hostCouldSee(const graph::Node& node) {
  if (const auto* launch = std::get_if<graph::Launch>(&node))
    return std::ranges::any_of(launch->memory, usesHostPointer);
  if (const auto* copy = std::get_if<graph::Copy>(&node)) {
    return usesHostPointer(copy->from.memory) || usesHostPointer(copy->to.memory);
  }
  if (const auto* fill = std::get_if<graph::Fill>(&node)) return usesHostPointer(fill->to.memory);
  const auto* transfer = transferOf(&node);
  return transfer != nullptr && (transfer->isRead || usesHostPointer(transfer->buffer.memory));
}

}  // namespace

Ring::Ring(cl_context context, cl_device_id device)
    : context_(driver::Context::retain(context)),
      instances_(context, device),
      channel_(context, instances_.queue()),
      bindings_(bindingCount(driver::executionTraits(device))),
      pollDelays_(driver::ringLongestPollDelay(device)) {}

bool Ring::admits(const std::shared_ptr<Program>& program, const graph::Node& node) const {
  // A kernel that leaves early hands its records to the next, so that must be of the same program.
  if (isBroken_ || (program != program_ && !pending_.empty()) || pending_.size() >= __RP_RECORD_CELLS) return false;
  const auto* transfer = transferOf(&node);
  if (transfer == nullptr) return channel_.hasRoom(1, 0);
  if (transfer->isRead) return channel_.hasRoom(1 + Channel::cellsFor(transfer->size), 0);
  // A write takes its bytes at once, so no read may still be bringing them.
  const auto fillsSource = [&](const Pending& earlier) {
    const auto* read = transferOf(earlier.command.node);
    return read != nullptr && read->isRead && read->overlaps(transfer->host, transfer->size);
  };
  return channel_.hasRoom(1, transfer->size) &&
         (lastRead_ <= finished() || std::ranges::none_of(pending_, fillsSource));
}

std::uint64_t Ring::push(const std::shared_ptr<Program>& program, Command command) {
  Access access(*this);
  const auto& node = *command.node;
  if (!admits(program, node)) collect(access);
  if (!admits(program, node)) return 0;

  Pending pending;
  const auto* event = command.event.own();
  const bool isProfiled = command.times != nullptr || (event != nullptr && event->queue().profiles());
  if (isProfiled) instances_.compareClocks();
  if (isProfiled || settings().finish == Strictness::Relaxed) pending.pushedAt = hostNanoseconds();
  if (std::holds_alternative<graph::Marker>(node)) {
    pending.command = std::move(command);
    const auto number = append(std::move(pending));
    collect(access);
    return number;
  }

  const auto sample = program->encode(
      node,
      {bindings_, appended() + 1, finished(), isProfiled, program == program_ && lastStop_ == 0 && done_ != sent_},
      record_);
  if (!sample) return 0;
  pending.sample = *sample;
  pending.isTimed = isProfiled || sample->costs != nullptr;
  const auto* transfer = transferOf(&node);
  const bool isRead = transfer != nullptr && transfer->isRead;
  pending.results =
      channel_.reserveResults((pending.isTimed ? 1 : 0) + (isRead ? Channel::cellsFor(transfer->size) : 0));
  record_.words[__RP_WORD_RESULT] = pending.results;
  if (pending.isTimed) record_.words[0] |= __RP_TELL_TIME;
  if (isRead || event != nullptr || command.isObserved) record_.words[0] |= __RP_TELL_END;
  record_.putPollDelay(pollDelays_.noteRecord(record_.operation()) / program->traits().nanosecondsPerTick);
  if (transfer != nullptr && !isRead) {
    pending.input = channel_.copyInput({transfer->host, transfer->size});
    record_.putNumber(__RP_WORD_FROM, reinterpret_cast<std::uintptr_t>(pending.input));
  }

  instances_.noteLeft(channel_.status().lastToLeave);
  const bool isOutdated = program != program_ || bindings_.haveGrown();
  if (isOutdated && !instances_.haveAllLeft()) sendStop(instances_.launched() + 1);
  const bool needsLaunch = isOutdated || lastStop_ != 0 || instances_.haveAllLeft();
  if (program != program_) access.released.push_back(std::exchange(program_, program));
  send(record_);
  lastStop_ = 0;

  pending.command = std::move(command);
  const auto number = append(std::move(pending));
  if (isRead) lastRead_ = number;
  if (settings().finish == Strictness::Relaxed && hostCouldSee(node)) lastVisible_ = number;
  if (needsLaunch) launch(access);
  return number;
}

void Ring::sendStop(std::uint32_t firstSpared) {
  Record stop;
  stop.begin(__RP_DO_STOP, 0);
  stop.words[__RP_WORD_FIRST_SPARED] = firstSpared;
  send(stop);
}

void Ring::send(Record& record) {
  record.words[__RP_WORD_NUMBER] = ++sent_;
  channel_.send(record);
}

std::uint64_t Ring::append(Pending pending) {
  const auto number = appended() + 1;
  if (auto* const event = pending.command.event.own()) event->command = number;
  pending.record = sent_;
  pending.used = channel_.used();
  pending_.push_back(std::move(pending));
  appended_.store(number, std::memory_order_release);
  return number;
}

std::uint64_t Ring::stop() {
  Access access(*this);
  if (lastStop_ != 0 || !isActive_) return lastStop_;
  collect(access);
  if (!instances_.haveAllLeft()) sendStop(~0U);
  Pending pending;
  pending.isStop = true;
  const auto number = lastStop_ = append(std::move(pending));
  collect(access);
  return number;
}

void Ring::mark(runtime::EventReference event) {
  Access access(*this);
  Pending pending;
  pending.command.event = std::move(event);
  append(std::move(pending));
  collect(access);
}

void Ring::launch(Access& access) {
  try {
    isActive_ = true;
    if (!isWatched_) runtime::schedule(shared_from_this(), kWatchPeriod);
    isWatched_ = true;
    const auto held =
        bindings_.passTo(program_->kernel(), Instances::kFirstBinding, program_->boundSerials, finished());
    access.released.insert(access.released.end(), held.begin(), held.end());
    instances_.launch(*program_, channel_.address());
  } catch (const std::exception& error) {
    abandon(access, error.what());
  }
}

void Ring::collect(Access& access) {
  const auto status =
      isBroken_ ? Channel::Status{static_cast<std::uint32_t>(done_), instances_.launched()} : channel_.status();
  const std::uint32_t newlyDone = status.done - static_cast<std::uint32_t>(done_);
  done_ += newlyDone;
  if (newlyDone != 0) idleLaunches_ = 0;
  instances_.noteLeft(status.lastToLeave);

  while (!pending_.empty() && pending_.front().record <= done_ && takeResults(pending_.front())) {
    if (pending_.front().isStop) {
      if (const cl_int left = instances_.awaitThoseThatLeft(); left < 0) return failAll(access, left);
      if (instances_.haveAllLeft() && done_ == sent_) isActive_ = false;
    }
    endOldest(access, CL_COMPLETE);
  }
  if (done_ == sent_ || !instances_.haveAllLeft()) return;
  constexpr std::uint32_t kMostIdleLaunches = 3;
  ++idleLaunches_ > kMostIdleLaunches ? abandon(access, "the live kernel does not see the host's records")
                                      : launch(access);
}

bool Ring::takeResults(Pending& pending) {
  std::uint64_t ticks = 0;
  if (pending.isTimed && !channel_.takeResults(pending.results, std::as_writable_bytes(std::span(&ticks, 1))))
    return false;
  const auto* read = transferOf(pending.command.node);
  if (read != nullptr && read->isRead &&
      !channel_.takeResults(pending.results + (pending.isTimed ? 1 : 0), {read->host, read->size})) {
    return false;
  }
  const auto nanoseconds = static_cast<double>(ticks) * instances_.nanosecondsPerTick();
  if (pending.sample.costs != nullptr) pending.sample.note(static_cast<float>(nanoseconds));
  setTimes(pending, static_cast<std::uint64_t>(nanoseconds));
  return true;
}

// The duration is the device's. The start is the earliest possible, so no command seems to end after it really did.
void Ring::setTimes(const Pending& pending, std::uint64_t nanoseconds) {
  auto* const event = pending.command.event.own();
  const bool isProfiled = event != nullptr && event->queue().profiles();
  if (pending.pushedAt == 0 || (!isProfiled && pending.command.times == nullptr)) return;
  const auto hostToDevice = instances_.hostToDevice();
  const cl_ulong started = std::max<cl_ulong>(pending.pushedAt + hostToDevice, lastEnded_);
  const runtime::Times times{started, lastEnded_ = started + std::max<std::uint64_t>(nanoseconds, 1), hostToDevice};
  if (isProfiled) event->setTimes(times);
  if (pending.command.times != nullptr) *pending.command.times = times;
}

void Ring::endOldest(Access& access, cl_int status) {
  auto& oldest = pending_.front();
  if (auto* const event = oldest.command.event.own()) event->storeStatus(status);
  channel_.freeUpTo(oldest.used);
  access.ended.push_back(std::move(oldest.command));
  pending_.pop_front();
  finished_.store(finished() + 1, std::memory_order_release);
}

bool Ring::waitAtMost(std::uint64_t command, std::uint64_t nanoseconds) {
  const auto began = finished() >= command ? 0 : hostNanoseconds();
  for (std::uint64_t waited = 0; finished() < command; waited = hostNanoseconds() - began) {
    const auto seen = channel_.status();
    {
      Access access(*this);
      collect(access);
      if (finished() >= command) pollDelays_.noteWait(began, began + waited), channel_.prepareToSend();
      if (waited > kYieldNanoseconds) checkKernel(access);
    }
    if (finished() >= command) break;
    if (waited >= nanoseconds) return false;
    if (waited > kYieldNanoseconds) {
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(std::chrono::nanoseconds(waited / 32), 1ms));
    } else if (waited > kSpinNanoseconds) {
      std::this_thread::yield();
    } else {
      for (int spins = 0; spins < 64 && channel_.status() == seen; ++spins) driver::relaxProcessor();
    }
  }
  return true;
}

void Ring::poll(std::uint64_t command) { waitAtMost(command, command <= promised_ ? ~std::uint64_t{0} : 0); }

bool Ring::promiseAll() {
  for (;;) {
    std::uint64_t oldest = 0;
    {
      Access access(*this);
      collect(access);
      if (pending_.empty()) return true;
      if (lastVisible_ > finished()) return false;
      if (hostNanoseconds() - pending_.front().pushedAt < kLongestLeadNanoseconds) {
        promised_ = appended();
        return true;
      }
      oldest = finished() + 1;
    }
    waitFor(oldest);
  }
}

bool Ring::binds(const runtime::Memory& memory) {
  const Access access(*this);
  return bindings_.contains(memory);
}

void Ring::unbind(const runtime::Memory& memory) {
  const Access access(*this);
  bindings_.withdraw(memory);
}

runtime::Task::Delay Ring::work(bool /*mayBlock*/) noexcept {
  Access access(*this);
  const auto before = finished();
  collect(access);
  if (finished() == before) checkKernel(access);
  if (!pending_.empty() || !instances_.haveAllLeft() || done_ != sent_) return kWatchPeriod;
  if (const cl_int left = instances_.awaitThoseThatLeft(); left < 0) failAll(access, left);
  isActive_ = isWatched_ = false;
  return std::nullopt;
}

}  // namespace reprise::backend::live
