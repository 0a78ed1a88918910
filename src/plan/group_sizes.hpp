// The local sizes that the driver chooses for launches that name none. A kernel that would show the choice can be fused
// once it is known. `reprise prepare` asks, since a driver may compile for each size.
#pragma once

#include <map>
#include <mutex>

#include "runtime/kernels/kernel.hpp"

namespace reprise::plan {

// Any thread may use it.
class GroupSizes : public std::enable_shared_from_this<GroupSizes> {
 public:
  using Group = std::array<std::uint32_t, 3>;

  // All 0 unless it is known. The first call for a range starts to find out.
  Group find(const runtime::KernelTarget& target, const graph::Range& range);

  // The part of `reprise prepare`. Throws driver::Error.
  static std::string answer(cl_context context, cl_device_id device, std::string_view question);

 private:
  using Key = std::tuple<graph::FunctionId, std::uint32_t, Group>;

  void ask(const Key& key, cl_device_id device, const std::string& question);

  std::mutex mutex_;  // Guards the map.
  std::map<Key, Group> known_;
};

}  // namespace reprise::plan
