#include "capture/own_maps.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "support/immortal.hpp"

namespace reprise::capture::own_maps {
namespace {

struct Map {
  graph::Transfer read;
  bool isWritten = false;
};

struct Maps {
  std::mutex mutex;  // Guards the list.
  std::vector<Map> list;
};

auto matches(cl_mem buffer, const void* address) {
  return [=](const Map& map) {
    return map.read.buffer.handle == buffer && (address == nullptr || map.read.host == address);
  };
}

// The caller holds the buffer, so none is released under the lock.
std::size_t removeMatching(cl_mem buffer, const void* address) {
  auto& maps = immortal<Maps>();
  const std::lock_guard lock(maps.mutex);
  return std::erase_if(maps.list, matches(buffer, address));
}

}  // namespace

void add(const graph::Transfer& read, bool isWritten) {
  auto& maps = immortal<Maps>();
  const std::lock_guard lock(maps.mutex);
  maps.list.push_back({read, isWritten});
}

graph::NodeRef unmapping(cl_mem buffer, const void* address) {
  auto& maps = immortal<Maps>();
  const std::lock_guard lock(maps.mutex);
  const auto found = std::ranges::find_if(maps.list, matches(buffer, address));
  if (address == nullptr || found == maps.list.end()) return nullptr;
  if (!found->isWritten) return std::make_shared<graph::Node>();
  auto write = found->read;
  write.isRead = false;
  return std::make_shared<graph::Node>(std::move(write));
}

void remove(cl_mem buffer, const void* address) { removeMatching(buffer, address); }
bool forget(cl_mem buffer) { return removeMatching(buffer, nullptr) != 0; }

cl_uint count(cl_mem buffer) {
  auto& maps = immortal<Maps>();
  const std::lock_guard lock(maps.mutex);
  return std::ranges::count_if(maps.list, matches(buffer, nullptr));
}

}  // namespace reprise::capture::own_maps
