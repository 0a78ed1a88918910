// Host addresses that the driver has handed out, by a map or as SVM. Transfers with these do not block and need no
// staging. The host may not even be able to read SVM.
#pragma once

#include <cstddef>
#include <cstdint>

namespace reprise::runtime::driver_memory {

enum class Kind : std::uint8_t { None, Mapped, Svm };

void add(const void* start, std::size_t size, Kind kind);
void remove(const void* start);
Kind kindOf(const void* address);
inline bool contains(const void* address) { return kindOf(address) != Kind::None; }

}  // namespace reprise::runtime::driver_memory
