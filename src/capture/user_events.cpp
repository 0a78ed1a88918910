#include "capture/user_events.hpp"

#include <mutex>
#include <set>
#include <unordered_map>

#include "capture/device.hpp"
#include "runtime/threads.hpp"
#include "support/clock.hpp"
#include "support/immortal.hpp"

namespace reprise::capture::user_events {
namespace {

struct UnsetEvents {
  std::mutex mutex;  // Guards the rest.
  std::unordered_map<cl_event, int> references;
  std::unordered_map<cl_command_queue, std::set<cl_event>> awaitedBy;  // Some of these may have been set since.
};

template <class Change>
void changeUnset(Change change) {
  auto& events = immortal<UnsetEvents>();
  const std::lock_guard lock(events.mutex);
  change(events.references);
  unset = events.references.size();
  if (events.references.empty()) events.awaitedBy.clear();
}

void countReferences(cl_event event, int more) {
  if (!anyUnset()) return;
  changeUnset([&](auto& references) {
    const auto found = references.find(event);
    if (found == references.end()) return;
    found->second += more;
    if (found->second == 0) references.erase(found);
  });
}

}  // namespace

void noteCreated(cl_event event) {
  changeUnset([&](auto& references) { references.insert_or_assign(event, 1); });
  for (const auto& device : Device::all()) device->markOrderedCommands();
}

void noteSet(cl_event event) {
  changeUnset([&](auto& references) { references.erase(event); });
  lastSetAt = hostNanoseconds();
  runtime::hurryTasks();
}

void noteRetained(cl_event event) { countReferences(event, 1); }
void noteReleased(cl_event event) { countReferences(event, -1); }

bool noteWaitsWhileUnset(const runtime::QueueInfo& queue, runtime::WaitList waits) {
  // The driver is asked before the lock is taken, since its callbacks may come here too.
  std::vector<cl_command_queue> queues;
  if (waits.check(queue.context) != CL_SUCCESS) waits = {};
  for (auto* const wait : waits.all()) queues.push_back(runtime::queueOf(wait));

  auto& events = immortal<UnsetEvents>();
  const std::lock_guard lock(events.mutex);
  auto& awaited = events.awaitedBy[queue.handle];
  for (std::size_t i = 0; i < queues.size(); ++i) {
    if (queues[i] == nullptr) awaited.insert(waits.events[i]);
    const auto other = queues[i] == queue.handle ? events.awaitedBy.end() : events.awaitedBy.find(queues[i]);
    if (other != events.awaitedBy.end()) awaited.insert(other->second.begin(), other->second.end());
  }
  while (!awaited.empty() && !events.references.contains(*awaited.begin())) awaited.erase(awaited.begin());
  if (!awaited.empty()) return true;
  events.awaitedBy.erase(queue.handle);
  return false;
}

}  // namespace reprise::capture::user_events
