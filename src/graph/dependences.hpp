// Which commands, and which parts of them, must wait for which, from the memory that they touch.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace reprise::graph {

// Bytes of one allocation.
struct Region {
  const void* allocation = nullptr;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool writes = false;

  [[nodiscard]] bool conflictsWith(const Region& other) const {
    return (writes || other.writes) && allocation == other.allocation && begin < other.end && other.begin < end;
  }
};
using Regions = std::vector<Region>;

// Gives each command, in its queue's order, the first level after all that it depends on. The commands of one level
// can run side by side.
class Levels {
 public:
  std::uint32_t add(std::span<const Region> touched);
  // One that may touch anything has a level to itself.
  std::uint32_t addUnknown();
  [[nodiscard]] std::uint32_t count() const { return count_; }

 private:
  struct Use {
    Region region;
    std::uint32_t level = 0;
  };

  static void remember(std::vector<Use>& uses, Use use);

  std::unordered_map<const void*, std::vector<Use>> uses_;  // By allocation.
  std::uint32_t first_ = 0;                                 // The level after the last unknown command.
  std::uint32_t count_ = 0;
};

// For each worker, the others with whose regions its own conflict. Empty if one has more than `most`.
using Neighbours = std::vector<std::vector<std::uint32_t>>;
std::optional<Neighbours> neighboursOf(std::vector<Regions> touched, std::size_t most);

}  // namespace reprise::graph
