// Host addresses that the driver has handed out, by a map or as SVM. Transfers with these do not block and need no
// staging, and the host may not even be able to read them.
#pragma once

#include <cstddef>

namespace reprise::runtime::driver_memory {

void add(const void* start, std::size_t size);
void remove(const void* start);
bool contains(const void* address);

}  // namespace reprise::runtime::driver_memory
