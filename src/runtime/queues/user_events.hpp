// While the application has a user event that it has not set, what waits for it must hold up nothing else.
#pragma once

#include <CL/cl.h>

#include <atomic>
#include <cstddef>

namespace reprise::runtime::user_events {

inline std::atomic<std::size_t> unset = 0;
inline bool anyUnset() { return unset.load(std::memory_order_relaxed) != 0; }

void noteCreated(cl_event event);
void noteSet(cl_event event);
void noteRetained(cl_event event);
void noteReleased(cl_event event);

}  // namespace reprise::runtime::user_events
