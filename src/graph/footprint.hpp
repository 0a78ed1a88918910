// Which bytes of its buffers a launch touches, from its kernel's summary and its own range and arguments.
#pragma once

#include <optional>

#include "graph/node.hpp"
#include "module/module.hpp"

namespace reprise::graph {

// Work-items, by their global ids without the range's offset. It is not empty.
struct Box {
  std::array<std::uint32_t, 3> first{0, 0, 0};
  std::array<std::uint32_t, 3> end{1, 1, 1};
};

// Bytes, counted from where an argument points. They may reach beyond its buffer on both sides.
struct Extent {
  std::uint32_t parameter = 0;
  bool writes = false;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// No extent reaches further than this on either side, so an origin can be added to it. One that may be anywhere does.
constexpr std::int64_t kFarthestByte = std::int64_t{1} << 61;

// Appends extents that cover all that those work-items may touch. The entry's accesses are known.
void addFootprint(const Entry& entry, const Launch& launch, const Box& box, std::vector<Extent>& extents);

// What an element-wise launch visits.
struct Elements {
  std::uint64_t count = 0;
  std::vector<std::int64_t> starts;  // For each operand, in bytes.
};
// Empty unless the launch does the same as one call of the entry's element function for each index below the count.
std::optional<Elements> elementsOf(const Entry& entry, const Launch& launch);

}  // namespace reprise::graph
