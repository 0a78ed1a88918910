// The memory that a node touches, with sub-buffers and host pointers resolved.
#pragma once

#include "backend/fusion.hpp"
#include "graph/dependences.hpp"
#include "graph/footprint.hpp"

namespace reprise::backend {

// The part of these bytes that is inside the buffer, which may be none.
graph::Region regionIn(const runtime::Memory& memory, std::int64_t begin, std::int64_t end, bool writes);

// Null if the launch touches only the buffers that are its arguments.
const char* whyRegionsAreUnknown(const Entry& entry, const graph::Launch& launch);

// Hears why a node is not merged with its neighbours, or not overlapped.
using ObstacleListener = std::function<void(const graph::Node& node, const char* obstacle)>;

// One thread at a time uses it.
class RegionFinder {
 public:
  RegionFinder(const Fusion& fusion, const executor::ExecutorLayout& layout) : fusion_(fusion), layout_(layout) {}

  // Appends what these work-items of a node that fuses may touch, or returns false if that is unknown. A copy or a
  // fill has one work-item for each word.
  bool add(const graph::Node& node, const graph::Box& box, graph::Regions& regions);
  bool addWhole(const graph::Node& node, graph::Regions& regions);

 private:
  const Fusion& fusion_;
  const executor::ExecutorLayout& layout_;
  std::vector<graph::Extent> extents_;
};

}  // namespace reprise::backend
