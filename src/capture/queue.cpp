// The queue's life, and the commands that go to the driver.
#include "capture/queue.hpp"

#include <algorithm>

#include "driver/capabilities.hpp"
#include "driver/info.hpp"

namespace reprise::capture {
namespace {

using runtime::Event;

runtime::QueueInfo infoOf(cl_command_queue queue) {
  const auto query = driver::api().clGetCommandQueueInfo;
  return {queue, driver::info<cl_context>(query, queue, CL_QUEUE_CONTEXT),
          driver::info<cl_device_id>(query, queue, CL_QUEUE_DEVICE),
          driver::info<cl_bitfield>(query, queue, CL_QUEUE_PROPERTIES)};
}

}  // namespace

void Queue::track(cl_command_queue handle) {
  registry().add(handle, std::make_shared<Queue>(driver::Queue::adopt(handle)));
}

Queue& Queue::refuse() { throw driver::Error(CL_INVALID_COMMAND_QUEUE, "the handle is not a host queue"); }

void Queue::stopHoldingBack() {
  if (runtime::driverIsCalledDirectly.exchange(true)) return;
  for (const auto& queue : registry().all()) {
    queue->order_.beforeDriver(false);
    queue->order_.showAsideToDriver();
  }
  for (const auto& kernel : runtime::Kernel::registry().all()) kernel->passArguments();
}

Queue::Queue(driver::Queue queue)
    : queue_(std::move(queue)),
      info_(infoOf(queue_.get())),
      rules_{info_.context, std::max(driver::deviceInfo<cl_uint>(info_.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U)},
      stagesTransfers_(backend::stagesTransfers(info_.device)),
      transfersBlock_(stagesTransfers_ || driver::capabilities(info_.device).quirks.enqueueCanBlock),
      isSingleThreaded_(driver::capabilities(info_.device).quirks.singleThreaded),
      order_(info_, *this, Device::of(info_.context, info_.device)) {}

bool Queue::retainInLayer() {
  const auto* ring = device().ring();
  if (ring == nullptr || !ring->isActive()) return false;
  ++referencesInLayer_;
  return true;
}

bool Queue::releaseInLayer() {
  if (referencesInLayer_ == 0) return false;
  flush();
  auto count = referencesInLayer_.load();
  while (count != 0 && !referencesInLayer_.compare_exchange_weak(count, count - 1)) {
  }
  return count != 0;
}

void Queue::noteWaitFor(cl_event event) {
  const auto queue = registry().hold(runtime::queueOf(event));
  if (!queue || !queue->isNewWait()) return;
  queue->order_.noteWait();
  queue->device().noteWait();
}

bool Queue::noteWaitEarlyFor(cl_event event) {
  const auto queue = runtime::OwnHandle::isOwn(event) ? nullptr : registry().hold(runtime::queueOf(event));
  if (!queue || queue->waitedAt_ == queue->commandsSoFar() || !queue->device().noteWaitEarly()) return false;
  queue->waitedAt_ = queue->commandsSoFar();
  queue->order_.noteWait();
  return true;
}

// In a backlog, such a wait would pass through the host, which takes far longer than the driver does.
void Queue::noteOtherQueues(runtime::WaitList waits) {
  if (waits.count == 0 || device().planner().isResting()) return;
  for (auto* const wait : waits.all()) {
    auto* const its = runtime::queueOf(wait);
    const auto other = its == info_.handle ? nullptr : registry().hold(its);
    if (!other) continue;
    // Some libraries name an upload's event in every later launch.
    if (const auto commands = other->commandsSoFar(); other->awaitedAt_.exchange(commands) == commands) continue;
    device().planner().noteBreak();
  }
}

void Queue::awaitUnhindered() {
  auto& backlog = order_.backlog();
  if (const auto last = backlog.appended(); !backlog.isHindered()) backlog.waitFor(last);
  if (auto* const ring = device().ring()) ring->waitFor(ring->stop());
  for (const auto& queue : registry().all()) queue->order_.backlog().waitFor(queue->lastHostTransfer_);
}

// A driver whose transfers block touches host memory during the call, or, behind a barrier of the layer's, in no set
// order. So such a command waits for the backlog. In a hindered queue, it waits for as much of that as is safe.
bool Queue::waitsForBacklog(Manner manner, bool isHindered) {
  if (manner == Manner::Blocking || manner == Manner::BlockingWrite) return true;
  if (manner != Manner::UsesHostMemory || !transfersBlock_) return false;
  if (isHindered) awaitUnhindered();
  return !isHindered;
}

cl_int Queue::translateWaits(Passage& passage) const {
  const auto given = passage.waits;
  if (const cl_int status = given.check(info_.context); status != CL_SUCCESS) return status;
  for (auto* const wait : given.all()) {
    auto* const own = Event::from(wait);
    const cl_int status = own == nullptr ? CL_QUEUED : passage.waitsHere ? own->wait() : own->status();
    if (status < 0) {
      if (passage.waitsHere) own->timeline().takeFailure();
      return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    if (status == CL_COMPLETE) continue;
    passage.events.push_back(own == nullptr ? wait : passage.proxies.emplace_back(own->proxy()).get());
  }
  // A marker with no list would wait for every command.
  if (passage.events.empty() && !info_.isInOrder()) {
    passage.events.push_back(passage.proxies.emplace_back(Event::from(given.events[0])->proxy()).get());
  }
  passage.waits = {static_cast<cl_uint>(passage.events.size()),
                   passage.events.empty() ? nullptr : passage.events.data()};
  return CL_SUCCESS;
}

cl_int Queue::prepare(Passage& passage) {
  if (passage.manner != Manner::PartOfLoop) device().planner().noteBreak();
  passage.passedBefore = order_.passed();
  passage.waitsHere = waitsForBacklog(passage.manner, user_events::noteWaits(info_, passage.waits));
  order_.beforeDriver(passage.waitsHere);
  passage.isNoted = passage.manner == Manner::Blocking && device().noteWaitEarly();
  if (std::ranges::none_of(passage.waits.all(), runtime::OwnHandle::isOwn)) return CL_SUCCESS;
  const cl_int status = translateWaits(passage);
  // What was waited for may have run in the live kernel.
  if (status == CL_SUCCESS && passage.waitsHere) order_.beforeDriver(true);
  return status;
}

// Drivers differ on a wait list that has already failed, and some hang.
cl_int Queue::declineAfterFailedWait(const Passage& passage, cl_int status, cl_event* event) {
  if (passage.waitsHere || status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) return status;
  const auto failed = order_.newEvent(order_.backlog(), CL_COMMAND_MARKER);
  failed.own()->setStatus(status);
  failed.giveTo(event);
  return CL_SUCCESS;
}

cl_int Queue::conclude(const Passage& passage) {
  if (passage.manner == Manner::Blocking) {
    order_.noteEnded(passage.passedBefore);
    if (!passage.isNoted) device().noteWait();
  } else {
    order_.notePassed();
  }
  return passage.waitsHere ? order_.takeFailure() : CL_SUCCESS;
}

cl_int Queue::passBarrier(runtime::WaitList waits, cl_event* event) {
  return pass(Manner::PartOfLoop, waits, event, [&](cl_uint count, const cl_event* events) {
    if (info_.isInOrder()) return driver::api().clEnqueueBarrierWithWaitList(info_.handle, count, events, event);
    cl_event barrier = nullptr;
    const cl_int status = driver::api().clEnqueueBarrierWithWaitList(info_.handle, count, events, &barrier);
    if (status != CL_SUCCESS) return status;
    auto owned = driver::Event::adopt(barrier);
    order_.noteBarrier(owned);
    if (event != nullptr) *event = owned.detach();
    return status;
  });
}

}  // namespace reprise::capture
