#include "capture/device.hpp"

#include <algorithm>
#include <map>

#include "capture/ordering.hpp"
#include "capture/user_events.hpp"
#include "driver/completion.hpp"
#include "driver/info.hpp"
#include "support/clock.hpp"
#include "support/immortal.hpp"

namespace reprise::capture {
namespace {

constexpr std::uint64_t kSoonNanoseconds = 1'000'000;
constexpr std::uint64_t kPromptWaitsInARow = 16;
constexpr std::size_t kLargestPool = 1 << 30;

struct KnownDevices {
  std::mutex mutex;  // Guards the map. No device may lose its last reference under it.
  std::multimap<cl_context, std::pair<cl_device_id, std::weak_ptr<Device>>> byContext;
};

}  // namespace

std::shared_ptr<Device> Device::of(cl_context context, cl_device_id device) {
  std::vector<std::shared_ptr<Device>> siblings;
  std::shared_ptr<Device> made;
  {
    auto& known = immortal<KnownDevices>();
    const std::lock_guard lock(known.mutex);
    std::erase_if(known.byContext, [](const auto& entry) { return entry.second.second.expired(); });
    for (auto [at, end] = known.byContext.equal_range(context); at != end; ++at) {
      auto other = at->second.second.lock();
      if (other && at->second.first == device) return other;
      if (other) siblings.push_back(std::move(other));
    }
    made = std::make_shared<Device>(context, device);
    known.byContext.emplace(context, std::pair(device, made));
  }
  for (const auto& sibling : siblings) {
    made->planner().resources().sharesBuffers = sibling->planner().resources().sharesBuffers = true;
    sibling->awaitOrderedCommands();
    if (auto* const ring = sibling->ring()) ring->waitFor(ring->stop());
  }
  made->planner().recallLoops();
  return made;
}

std::vector<std::shared_ptr<Device>> Device::all(cl_context context) {
  std::vector<std::shared_ptr<Device>> devices;
  {
    auto& known = immortal<KnownDevices>();
    const std::lock_guard lock(known.mutex);
    auto [at, end] = context != nullptr ? known.byContext.equal_range(context)
                                        : std::pair(known.byContext.begin(), known.byContext.end());
    for (; at != end; ++at) devices.push_back(at->second.second.lock());
  }
  std::erase(devices, nullptr);
  return devices;
}

std::vector<std::shared_ptr<Device>> Device::withRings(cl_context context) {
  auto devices = all(context);
  std::erase_if(devices, [](const auto& device) { return device->ring() == nullptr; });
  return devices;
}

Device::Device(cl_context context, cl_device_id device)
    : pool(std::min<cl_ulong>(kLargestPool, driver::deviceInfo<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE) / 32)),
      planner_(std::make_shared<plan::Planner>(context, device)) {}

// A later queue of the context will know nothing of this ring, nor of the buffers that the pool has given out.
Device::~Device() {
  if (orderedMarker_) driver::await(orderedMarker_.get());
  if (auto* const own = ring()) own->waitAtMost(own->stop(), kSoonNanoseconds);
}

void Device::noteWait() {
  const auto now = hostNanoseconds(), number = waits() + 1;
  if (now - lastWaitAt_.load(std::memory_order_relaxed) > kSoonNanoseconds) {
    lastLateWait_.store(number, std::memory_order_relaxed);
  }
  lastWaitAt_.store(now, std::memory_order_relaxed);
  waits_.store(number, std::memory_order_relaxed);
  planner_->noteWait(now);
  if (!hasAdvised_.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(mutex_);
  hasAdvised_ = false;
  transfers_.noteWait(now);
}

bool Device::noteWaitEarly() {
  if (!planner_->isResting() || hasAdvised_.load(std::memory_order_relaxed)) return false;
  noteWait();
  return true;
}

plan::TransferChoice::Advice Device::adviseOnTransfer() {
  const std::lock_guard lock(mutex_);
  hasAdvised_ = true;
  return transfers_.advise(hostNanoseconds());
}

bool Device::waitsOften() const {
  return waits() >= lastLateWait_.load(std::memory_order_relaxed) + kPromptWaitsInARow &&
         hostNanoseconds() - lastWaitAt_.load(std::memory_order_relaxed) < kSoonNanoseconds;
}

void Device::addQueue(Ordering& queue) {
  {
    const std::lock_guard lock(mutex_);
    queues_.push_back(&queue);
  }
  awaitOrderedCommands();
}

bool Device::orderAfterUses(const runtime::Memory& memory) {
  const std::lock_guard lock(mutex_);
  if (hasLostTrack_ || queues_.size() != 1 || !queues_.front()->info().isInOrder() || user_events::anyUnset()) {
    return false;
  }
  const auto& queue = *queues_.front();
  auto& backlog = queue.backlog();
  orderedBacklog_ = backlog.weak_from_this();
  lastOrdered_ = backlog.appended();
  if (queue.endsWithBacklog()) {
    backlog.noteRelease(memory.serial());
  } else if (!queue.isIdleButForRing()) {
    unmarkedQueue_ = queue.info().handle;
  }
  return true;
}

void Device::markOrderedCommands() {
  const std::lock_guard lock(mutex_);
  auto* const queue = std::exchange(unmarkedQueue_, nullptr);
  try {
    if (queue != nullptr) orderedMarker_ = driver::enqueueMarker(queue);
  } catch (const driver::Error&) {
    driver::api().clFinish(queue);
  }
}

void Device::awaitOrderedCommands() {
  std::unique_lock lock(mutex_);
  const auto backlog = orderedBacklog_.lock();
  const auto last = lastOrdered_;
  markOrderedCommands();
  const auto marker = orderedMarker_;
  lock.unlock();
  if (backlog) backlog->waitFor(last);
  if (marker) driver::await(marker.get());
}

void Device::removeQueue(const Ordering& queue) {
  const std::lock_guard lock(mutex_);
  markOrderedCommands();
  hasLostTrack_ |= !queue.isIdleButForRing();
  std::erase(queues_, &queue);
}

bool Device::drainQueues(const Ordering& own) {
  if (!mayBeBusy_.load(std::memory_order_relaxed)) return true;
  const std::lock_guard lock(mutex_);
  mayBeBusy_ = false;
  const bool areIdle = std::ranges::all_of(
      queues_, [&](Ordering* queue) { return queue == &own || !queue->mayBeBusyInDriver() || queue->drainDriver(); });
  if (!areIdle) mayBeBusy_ = true;
  return areIdle;
}

bool Device::isIdleButForRing() const {
  const std::lock_guard lock(mutex_);
  return !hasLostTrack_ && std::ranges::all_of(queues_, &Ordering::isIdleButForRing);
}

void stopLiveKernels() {
  for (const auto& device : Device::withRings()) {
    if (device->ring()->isActive()) device->ring()->stop();
  }
}

}  // namespace reprise::capture
