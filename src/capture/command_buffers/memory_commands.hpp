// Recorded copies and fills. Making one checks it as the matching clEnqueue* would, and throws driver::Error.
#pragma once

#include <cstddef>

#include "graph/node.hpp"

namespace reprise::capture {

// What a command buffer records for.
struct Target {
  cl_context context = nullptr;
  cl_device_id device = nullptr;
};

// One side of a rectangular copy.
struct Rectangle {
  cl_mem buffer = nullptr;
  const std::size_t* origin = nullptr;
  std::size_t rowPitch = 0;
  std::size_t slicePitch = 0;
};

struct Pattern {
  const void* bytes = nullptr;
  std::size_t size = 0;
};

graph::Node copyBuffer(Target target, cl_mem from, cl_mem to, std::size_t fromOffset, std::size_t toOffset,
                       std::size_t size);
graph::Node copyRectangle(Target target, Rectangle from, Rectangle to, const std::size_t* region);
graph::Node fillBuffer(Target target, cl_mem buffer, Pattern pattern, std::size_t offset, std::size_t size);

graph::Node copyImage(Target target, cl_mem from, cl_mem to, const std::size_t* fromOrigin, const std::size_t* toOrigin,
                      const std::size_t* region);
graph::Node copyBufferToImage(Target target, cl_mem from, cl_mem to, std::size_t fromOffset,
                              const std::size_t* toOrigin, const std::size_t* region);
graph::Node copyImageToBuffer(Target target, cl_mem from, cl_mem to, const std::size_t* fromOrigin,
                              const std::size_t* region, std::size_t toOffset);
graph::Node fillImage(Target target, cl_mem image, const void* colour, const std::size_t* origin,
                      const std::size_t* region);

graph::Node copySvm(Target target, void* to, const void* from, std::size_t size);
graph::Node fillSvm(Target target, void* to, Pattern pattern, std::size_t size);

}  // namespace reprise::capture
