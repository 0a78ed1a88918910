#include "capture/ordering.hpp"

#include <algorithm>

#include "capture/user_events.hpp"
#include "driver/completion.hpp"
#include "support/clock.hpp"

namespace reprise::capture {
namespace {

using runtime::EventReference;
using runtime::kOrderingMarker;

// How long a call that should not block may wait for earlier commands, to spare later ones a detour.
constexpr std::uint64_t kMomentNanoseconds = 200'000;

void raiseTo(std::atomic<std::uint64_t>& counter, std::uint64_t value) {
  auto now = counter.load();
  while (now < value && !counter.compare_exchange_weak(now, value)) {
  }
}

Command markerAfter(cl_event event) {
  Command marker;
  marker.waits.push_back(EventReference::retain(event));
  return marker;
}

Command markerWith(const EventReference& event) {
  Command marker;
  marker.event = EventReference::retain(event.get());
  return marker;
}

}  // namespace

Ordering::Ordering(const runtime::QueueInfo& queue, runtime::Shared& owner, std::shared_ptr<Device> device)
    : queue_(queue),
      owner_(owner),
      device_(std::move(device)),
      backlog_(std::make_shared<Backlog>(device_, queue.profiles())) {
  device_->addQueue(*this);
}

Ordering::~Ordering() {
  device_->removeQueue(*this);
  backlog_->close();
  for (const auto& backlog : sideBacklogs_) backlog->close();
}

EventReference Ordering::newEvent(runtime::Timeline& timeline, cl_command_type type,
                                  std::shared_ptr<void> attachment) const {
  auto* const event = new runtime::Event({owner_.shared_from_this(), &queue_}, timeline, type, std::move(attachment));
  return EventReference::adopt(event->handle());
}

void Ordering::holdUpDriver(Backlog& backlog) {
  const auto event = newEvent(backlog, kOrderingMarker);
  const auto proxy = event.own()->proxy();
  const auto number = backlog.append(markerWith(event), true);
  auto* const wait = proxy.get();
  const bool holdsUpAll = &backlog == backlog_.get();
  const auto enqueue =
      holdsUpAll ? driver::api().clEnqueueBarrierWithWaitList : driver::api().clEnqueueMarkerWithWaitList;
  driver::check(enqueue(queue_.handle, 1, &wait, nullptr), "A barrier");
  if (holdsUpAll) awaitedByDriver_ = number;
}

void Ordering::holdUpDriver() {
  const std::lock_guard lock(mutex_);
  if (isHoldingBack()) holdUpDriver(*backlog_);
}

void Ordering::followDriver(bool isHindered) {
  const std::lock_guard lock(mutex_);
  const auto passed = passed_.load();
  if (followed_ >= passed && !runtime::driverIsCalledDirectly) return;
  showAsideToDriver();
  backlog_->append(markerAfter(driver::enqueueMarker(queue_.handle).get()), isHindered);
  raiseTo(followed_, passed);
}

void Ordering::followRing(std::uint64_t command) {
  auto& ring = *device_->ring();
  if (command <= ring.finished() || command <= ringFollowed_) return;
  const auto event = newEvent(ring, kOrderingMarker);
  ring.mark(EventReference::retain(event.get()));
  backlog_->append(markerAfter(event.get()), false);
  raiseTo(ringFollowed_, command);
}

void Ordering::beforeBacklog(bool isHindered) {
  if (followed_ < passed_ || runtime::driverIsCalledDirectly) followDriver(isHindered);
  if (const auto last = inRing_.load(); last > ringFollowed_) {
    followRing(last);
    raiseTo(ringFollowed_, last);
  }
}

bool Ordering::drainBacklog() {
  if (backlog_->isIdle()) return true;
  if (gaveUpAt_ == device_->waits()) return false;
  if (backlog_->helpUntil(hostNanoseconds() + kMomentNanoseconds)) return true;
  gaveUpAt_ = device_->waits();
  return false;
}

template <class Status>
bool Ordering::endsInAMoment(Status status) {
  if (gaveUpAt_ == device_->waits()) return false;
  cl_int now = status();
  for (const auto end = hostNanoseconds() + kMomentNanoseconds; now > CL_COMPLETE && hostNanoseconds() < end;) {
    std::this_thread::yield();
    now = status();
  }
  if (now != CL_COMPLETE) gaveUpAt_ = device_->waits();
  return now == CL_COMPLETE;
}

bool Ordering::beforeRing() { return drainBacklog() && drainDriver() && device_->drainQueues(*this); }

bool Ordering::drainDriver() {
  const auto passed = passed_.load();
  if (followed_ >= passed) return true;
  showAsideToDriver();
  driver::Completion completion(queue_.handle);
  if (!endsInAMoment([&] { return completion.status(false); })) return false;
  raiseTo(followed_, passed);
  return true;
}

bool Ordering::endsWithBacklog() const {
  return queue_.isInOrder() && isHoldingBack() && followed_ >= passed_ && inRing_ <= ringFollowed_ &&
         !user_events::anyUnset();
}

// What waits for a user event takes no compute units meanwhile.
bool Ordering::mayBeBusyInDriver() const {
  return followed_ < passed_ && unfinished_ <= passed_ && !user_events::noteWaits(queue_, {});
}

bool Ordering::isMetInRing(cl_event event) {
  const auto status = [&] { return runtime::statusSeenFrom(*device_->ring(), event); };
  return status() == CL_COMPLETE || endsInAMoment(status);
}

void Ordering::beforeDriver(bool waitsHere) {
  if (waitsHere) backlog_->waitFor(backlog_->appended());
  if (auto* const ring = device_->ring(); ring != nullptr && ring->isActive()) {
    const auto stop = ring->stop();
    const auto patience = waitsHere ? ~std::uint64_t{0} : stop <= ringFollowed_ ? 0 : kMomentNanoseconds;
    if (!ring->waitAtMost(stop, patience)) followRing(stop);
  }
  if (!waitsHere && isHoldingBack()) holdUpDriver();
}

void Ordering::noteInRing(std::uint64_t command) { raiseTo(inRing_, command); }

void Ordering::noteEnded(std::uint64_t passed) {
  unfinished_.store(0, std::memory_order_relaxed);
  if (queue_.isInOrder()) raiseTo(followed_, passed);
}

void Ordering::noteBarrier(driver::Event barrier) {
  const std::lock_guard lock(mutex_);
  lastBarrier_ = std::move(barrier);
}

Backlog& Ordering::idleSideBacklog() {
  const auto idle = std::ranges::find_if(sideBacklogs_, &Backlog::isIdle);
  return idle != sideBacklogs_.end()
             ? **idle
             : *sideBacklogs_.emplace_back(std::make_shared<Backlog>(device_, queue_.profiles()));
}

// One marker serves them all. A driver may make each wait for every earlier one, at a cost that grows with the cube.
void Ordering::showAsideToDriver() {
  if (queue_.isInOrder()) return;
  const std::lock_guard lock(mutex_);
  Command allEnded;
  for (auto* const side : unshown_) {
    if (side->isIdle()) continue;
    side->append(markerWith(allEnded.waits.emplace_back(newEvent(*side, kOrderingMarker))), true);
  }
  if (!allEnded.waits.empty()) {
    auto& gatherer = idleSideBacklog();
    gatherer.append(std::move(allEnded), true);
    holdUpDriver(gatherer);
  }
  unshown_.clear();
}

void Ordering::appendAside(const std::function<Command(Backlog&)>& make) {
  const std::lock_guard lock(mutex_);
  auto& side = idleSideBacklog();

  // The command follows the barriers so far: the driver's last, and any in the backlog or the ring.
  if (lastBarrier_) side.append(markerAfter(lastBarrier_.get()), true);
  if (inRing_ > ringFollowed_) followRing(inRing_);
  if (!backlog_->isIdle()) {
    const auto caughtUp = newEvent(*backlog_, kOrderingMarker);
    backlog_->append(markerWith(caughtUp), true);
    side.append(markerAfter(caughtUp.get()), true);
  }
  side.append(make(side), true);
  unshown_.insert(&side);
  ++passed_;
  if (runtime::driverIsCalledDirectly) showAsideToDriver();
}

cl_int Ordering::takeFailureElsewhere() {
  cl_int status = inRing_ != 0 ? device_->ring()->takeFailure() : CL_SUCCESS;
  if (queue_.isInOrder()) return status;
  const std::lock_guard lock(mutex_);
  for (const auto& backlog : sideBacklogs_) status = std::min(status, backlog->takeFailure());
  return status;
}

// Neither a backlog nor the ring needs a flush.
cl_int Ordering::flush() {
  backlog_->startLonePlayback();
  const auto passed = passed_.load();
  if (flushed_ >= passed && !runtime::driverIsCalledDirectly) return CL_SUCCESS;
  const cl_int status = driver::api().clFlush(queue_.handle);
  if (status == CL_SUCCESS) raiseTo(flushed_, passed);
  return status;
}

bool Ordering::finishOwnCommands(std::uint64_t passed) {
  backlog_->waitFor(backlog_->appended());
  if (auto* const ring = device_->ring(); ring != nullptr && inRing_ > ring->finished()) {
    const bool mayReturnEarly =
        settings().finish == Strictness::Relaxed && !device_->planner().resources().sharesBuffers;
    if (!mayReturnEarly || !ring->promiseAll()) ring->waitFor(inRing_);
  }
  if (unfinished_ > passed && !runtime::driverIsCalledDirectly) return false;
  showAsideToDriver();
  raiseTo(passedAtWait_, passed);
  return true;
}

}  // namespace reprise::capture
