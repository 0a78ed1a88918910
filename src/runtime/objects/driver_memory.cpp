#include "runtime/objects/driver_memory.hpp"

#include <cstdint>
#include <map>
#include <mutex>

#include "support/immortal.hpp"

namespace reprise::runtime::driver_memory {
namespace {

struct Ranges {
  std::mutex mutex;
  std::map<std::uintptr_t, std::size_t, std::greater<>> sizes;
};

}  // namespace

void add(const void* start, std::size_t size) {
  auto& ranges = immortal<Ranges>();
  const std::lock_guard lock(ranges.mutex);
  ranges.sizes[reinterpret_cast<std::uintptr_t>(start)] = size;
}

void remove(const void* start) {
  auto& ranges = immortal<Ranges>();
  const std::lock_guard lock(ranges.mutex);
  ranges.sizes.erase(reinterpret_cast<std::uintptr_t>(start));
}

bool contains(const void* address) {
  auto& ranges = immortal<Ranges>();
  const std::lock_guard lock(ranges.mutex);
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  const auto before = ranges.sizes.lower_bound(at);
  return before != ranges.sizes.end() && at - before->first < before->second;
}

}  // namespace reprise::runtime::driver_memory
