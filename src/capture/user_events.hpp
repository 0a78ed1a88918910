// A queue is hindered while a command of it may be waiting, directly or not, for a user event that is unset. The layer
// never waits for such a queue on its own account, and leaves to the driver what the event does to later commands.
#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/events/event.hpp"

namespace reprise::capture::user_events {

inline std::atomic<std::size_t> unset = 0;
inline std::atomic<std::uint64_t> lastSetAt = 0;  // On the host's clock.
inline bool anyUnset() { return unset.load(std::memory_order_relaxed) != 0; }

void noteCreated(cl_event event);
void noteSet(cl_event event);
void noteRetained(cl_event event);
void noteReleased(cl_event event);

bool noteWaitsWhileUnset(const runtime::QueueInfo& queue, runtime::WaitList waits);
// For each command. Returns whether the queue is hindered, with it.
inline bool noteWaits(const runtime::QueueInfo& queue, runtime::WaitList waits) {
  return anyUnset() && noteWaitsWhileUnset(queue, waits);
}

}  // namespace reprise::capture::user_events
