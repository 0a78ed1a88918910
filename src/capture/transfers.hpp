// Reads, writes, copies and fills as nodes. Each function gives null unless the command is surely valid; the driver
// then has it, and so its errors still come at call time.
#pragma once

#include "graph/node.hpp"

namespace reprise::capture {

// What a buffer must agree with.
struct BufferRules {
  cl_context context = nullptr;
  std::size_t alignment = 1;  // Of a sub-buffer.
};

struct Place {
  cl_mem buffer = nullptr;
  std::size_t offset = 0;
};

graph::NodeRef captureTransfer(BufferRules rules, bool isRead, Place place, std::size_t size, void* host);
graph::NodeRef captureCopy(BufferRules rules, Place from, Place to, std::size_t size);
graph::NodeRef captureFill(BufferRules rules, Place to, std::size_t size, const void* pattern, std::size_t patternSize);
// The read that starts a map, into memory of the layer's own.
graph::NodeRef captureMap(BufferRules rules, cl_map_flags flags, Place place, std::size_t size);

}  // namespace reprise::capture
