#include "runtime/objects/driver_memory.hpp"

#include <cstdint>
#include <map>
#include <mutex>

#include "support/immortal.hpp"

namespace reprise::runtime::driver_memory {
namespace {

struct Ranges {
  std::mutex mutex;
  std::map<std::uintptr_t, std::pair<std::size_t, Kind>, std::greater<>> sizes;
};

}  // namespace

void add(const void* start, std::size_t size, Kind kind) {
  auto& ranges = immortal<Ranges>();
  const std::lock_guard lock(ranges.mutex);
  ranges.sizes[reinterpret_cast<std::uintptr_t>(start)] = {size, kind};
}

void remove(const void* start) {
  auto& ranges = immortal<Ranges>();
  const std::lock_guard lock(ranges.mutex);
  ranges.sizes.erase(reinterpret_cast<std::uintptr_t>(start));
}

Kind kindOf(const void* address) {
  auto& ranges = immortal<Ranges>();
  const std::lock_guard lock(ranges.mutex);
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  const auto before = ranges.sizes.lower_bound(at);
  return before != ranges.sizes.end() && at - before->first < before->second.first ? before->second.second : Kind::None;
}

}  // namespace reprise::runtime::driver_memory
