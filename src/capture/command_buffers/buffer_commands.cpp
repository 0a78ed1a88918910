// Copies and fills of buffers and SVM.
#include <bit>
#include <cstdint>
#include <vector>

#include "capture/command_buffers/memory_checks.hpp"

namespace reprise::capture {
namespace {

using driver::api;

std::vector<std::byte> checkedPattern(Pattern pattern, std::size_t start, std::size_t size) {
  require(pattern.bytes != nullptr && std::has_single_bit(pattern.size) && pattern.size <= sizeof(cl_long16),
          CL_INVALID_VALUE, "the pattern is null, or its size is not a power of two up to 128");
  require(start % pattern.size == 0 && size % pattern.size == 0, CL_INVALID_VALUE,
          "the range is not aligned to the pattern");
  const auto* first = static_cast<const std::byte*>(pattern.bytes);
  return {first, first + pattern.size};
}

void requireSvm(Target target) {
  require(driver::optionalDeviceInfo<cl_device_svm_capabilities>(target.device, CL_DEVICE_SVM_CAPABILITIES) != 0,
          CL_INVALID_OPERATION, "the device has no shared virtual memory");
}

struct CheckedRectangle {
  CheckedRectangle(Target target, Rectangle given, const Triple& region)
      : buffer(target, given.buffer), origin(tripleAt(given.origin)) {
    row = given.rowPitch != 0 ? given.rowPitch : region[0];
    const std::size_t leastSlice = plus(0, region[1], row);
    slice = given.slicePitch != 0 ? given.slicePitch : leastSlice;
    require(row >= region[0] && slice >= leastSlice && slice % row == 0, CL_INVALID_VALUE,
            "a pitch does not fit the region");
    const std::size_t offset = plus(plus(origin[0], origin[1], row), origin[2], slice);
    buffer.requireRange(offset, plus(plus(region[0], region[1] - 1, row), region[2] - 1, slice));
    start = buffer.offsetInRoot + offset;
  }

  static std::size_t plus(std::size_t sum, std::size_t count, std::size_t pitch) {
    require(!__builtin_mul_overflow(count, pitch, &count) && !__builtin_add_overflow(sum, count, &sum),
            CL_INVALID_VALUE, "a rectangle lies outside its buffer");
    return sum;
  }

  // Where each row starts in the root buffer; this rises with `index`.
  [[nodiscard]] std::size_t rowStart(std::size_t index, const Triple& region) const {
    return start + index / region[1] * slice + index % region[1] * row;
  }

  CheckedBuffer buffer;
  Triple origin;
  std::size_t row = 0;
  std::size_t slice = 0;
  std::size_t start = 0;
};

bool rowsOverlap(const CheckedRectangle& a, const CheckedRectangle& b, const Triple& region) {
  const std::size_t rows = region[1] * region[2];
  for (std::size_t i = 0, j = 0; i < rows && j < rows;) {
    const std::size_t first = a.rowStart(i, region), second = b.rowStart(j, region);
    if (overlap(first, second, region[0])) return true;
    ++(first < second ? i : j);
  }
  return false;
}

}  // namespace

graph::Node copyBuffer(Target target, cl_mem from, cl_mem to, std::size_t fromOffset, std::size_t toOffset,
                       std::size_t size) {
  const CheckedBuffer source(target, from), destination(target, to);
  source.requireRange(fromOffset, size);
  destination.requireRange(toOffset, size);
  requireWritable(to);
  require(source.root != destination.root ||
              !overlap(source.offsetInRoot + fromOffset, destination.offsetInRoot + toOffset, size),
          CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  return graph::Copy{recorded(from), recorded(to), fromOffset, toOffset, size};
}

graph::Node copyRectangle(Target target, Rectangle from, Rectangle to, const std::size_t* region) {
  const Triple size = tripleAt(region);
  require(std::ranges::count(size, 0) == 0, CL_INVALID_VALUE, "the region is empty");
  const CheckedRectangle source(target, from, size), destination(target, to, size);
  requireWritable(to.buffer);
  require(from.buffer != to.buffer || source.row == destination.row || source.slice == destination.slice,
          CL_INVALID_VALUE, "a copy within one buffer has two sets of pitches");
  require(source.buffer.root != destination.buffer.root || !rowsOverlap(source, destination, size), CL_MEM_COPY_OVERLAP,
          "the source and the destination overlap");
  return graph::DriverCall{recorded(from.buffer), recorded(to.buffer), [=](cl_command_queue queue, cl_mem a, cl_mem b) {
                             return api().clEnqueueCopyBufferRect(
                                 queue, a, b, source.origin.data(), destination.origin.data(), size.data(), source.row,
                                 source.slice, destination.row, destination.slice, 0, nullptr, nullptr);
                           }};
}

graph::Node fillBuffer(Target target, cl_mem buffer, Pattern pattern, std::size_t offset, std::size_t size) {
  CheckedBuffer(target, buffer).requireRange(offset, size);
  requireWritable(buffer);
  return graph::Fill{recorded(buffer), offset, size, checkedPattern(pattern, offset, size)};
}

graph::Node copySvm(Target target, void* to, const void* from, std::size_t size) {
  requireSvm(target);
  require(to != nullptr && from != nullptr, CL_INVALID_VALUE, "a pointer is null");
  require(!overlap(reinterpret_cast<std::uintptr_t>(to), reinterpret_cast<std::uintptr_t>(from), size),
          CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  return graph::DriverCall{{}, {}, [=](cl_command_queue queue, cl_mem, cl_mem) {
                             if (size == 0) return CL_SUCCESS;
                             return api().clEnqueueSVMMemcpy(queue, CL_FALSE, to, from, size, 0, nullptr, nullptr);
                           }};
}

graph::Node fillSvm(Target target, void* to, Pattern pattern, std::size_t size) {
  requireSvm(target);
  require(to != nullptr, CL_INVALID_VALUE, "the pointer is null");
  const auto bytes = checkedPattern(pattern, reinterpret_cast<std::uintptr_t>(to), size);
  return graph::DriverCall{{}, {}, [=](cl_command_queue queue, cl_mem, cl_mem) {
                             if (size == 0) return CL_SUCCESS;
                             return api().clEnqueueSVMMemFill(queue, to, bytes.data(), bytes.size(), size, 0, nullptr,
                                                              nullptr);
                           }};
}

}  // namespace reprise::capture
