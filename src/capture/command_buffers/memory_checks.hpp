// What the recording functions ask of memory objects. Each throws driver::Error with the specification's code.
#pragma once

#include <array>
#include <cstddef>

#include "capture/command_buffers/lists.hpp"
#include "capture/command_buffers/memory_commands.hpp"
#include "driver/info.hpp"

namespace reprise::capture {

using Triple = std::array<std::size_t, 3>;

template <class Result>
Result memoryInfo(cl_mem memory, cl_mem_info name) {
  return driver::info<Result>(driver::api().clGetMemObjectInfo, memory, name);
}

struct CheckedBuffer {
  CheckedBuffer(Target target, cl_mem buffer);
  void requireRange(std::size_t offset, std::size_t bytes) const;

  std::size_t size = 0;
  cl_mem root = nullptr;  // The parent of a sub-buffer, or else the buffer.
  std::size_t offsetInRoot = 0;
};

struct CheckedImage {
  CheckedImage(Target target, cl_mem image);
  void requireRegion(const Triple& origin, const Triple& region) const;

  Triple extent{};  // In pixels, then layers.
  cl_image_format format{};
  std::size_t pixelBytes = 0;
  cl_mem buffer = nullptr;  // What the image was made from, if anything.
};

// A command buffer keeps the object, which is valid.
graph::Buffer recorded(cl_mem handle);

Triple tripleAt(const std::size_t* values);
void requireWritable(cl_mem memory);

// Whether [a, a + size) and [b, b + size) meet.
constexpr bool overlap(std::size_t a, std::size_t b, std::size_t size) { return (a > b ? a - b : b - a) < size; }

}  // namespace reprise::capture
