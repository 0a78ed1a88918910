// Recorded copies and fills. Making one checks it as the matching clEnqueue* would, and throws driver::Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "driver/handle.hpp"

namespace reprise::runtime::commands {

struct MemoryCommand {
  driver::Memory from;  // Null in fills and for SVM.
  driver::Memory to;
  // Takes the two objects, or those that a loop has swapped in for them.
  std::function<cl_int(cl_command_queue queue, cl_mem from, cl_mem to)> enqueue;

  // The same work in 32-bit words, if a kernel can do it.
  struct Words {
    std::uint64_t from = 0;  // An offset, or the pattern for two words of a fill.
    std::uint64_t to = 0;
    std::uint32_t count = 0;
  };
  std::optional<Words> words = std::nullopt;
};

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

MemoryCommand copyBuffer(Target target, cl_mem from, cl_mem to, std::size_t fromOffset, std::size_t toOffset,
                         std::size_t size);
MemoryCommand copyRectangle(Target target, Rectangle from, Rectangle to, const std::size_t* region);
MemoryCommand fillBuffer(Target target, cl_mem buffer, Pattern pattern, std::size_t offset, std::size_t size);

MemoryCommand copyImage(Target target, cl_mem from, cl_mem to, const std::size_t* fromOrigin,
                        const std::size_t* toOrigin, const std::size_t* region);
MemoryCommand copyBufferToImage(Target target, cl_mem from, cl_mem to, std::size_t fromOffset,
                                const std::size_t* toOrigin, const std::size_t* region);
MemoryCommand copyImageToBuffer(Target target, cl_mem from, cl_mem to, const std::size_t* fromOrigin,
                                const std::size_t* region, std::size_t toOffset);
MemoryCommand fillImage(Target target, cl_mem image, const void* colour, const std::size_t* origin,
                        const std::size_t* region);

MemoryCommand copySvm(Target target, void* to, const void* from, std::size_t size);
MemoryCommand fillSvm(Target target, void* to, Pattern pattern, std::size_t size);

}  // namespace reprise::runtime::commands
