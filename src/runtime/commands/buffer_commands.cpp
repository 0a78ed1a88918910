// Copies and fills of buffers and SVM.
#include <bit>
#include <cstdint>
#include <vector>

#include "runtime/commands/memory_checks.hpp"

namespace reprise::runtime::commands {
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

std::optional<MemoryCommand::Words> inWords(std::uint64_t from, cl_mem to, std::size_t offset, std::size_t size) {
  const bool writable = (memoryInfo<cl_mem_flags>(to, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) == 0;
  if (!writable || (offset | size) % 4 != 0 || size / 4 >> 31 != 0) return std::nullopt;
  return MemoryCommand::Words{from, offset / 4, static_cast<std::uint32_t>(size / 4)};
}

std::uint64_t repeated(const std::vector<std::byte>& pattern) {
  std::array<std::byte, sizeof(std::uint64_t)> bytes{};
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = pattern[i % pattern.size()];
  return std::bit_cast<std::uint64_t>(bytes);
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

MemoryCommand copyBuffer(Target target, cl_mem from, cl_mem to, std::size_t fromOffset, std::size_t toOffset,
                         std::size_t size) {
  const CheckedBuffer source(target, from), destination(target, to);
  source.requireRange(fromOffset, size);
  destination.requireRange(toOffset, size);
  requireWritable(to);
  require(source.root != destination.root ||
              !overlap(source.offsetInRoot + fromOffset, destination.offsetInRoot + toOffset, size),
          CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  const bool readable = fromOffset % 4 == 0 && (memoryInfo<cl_mem_flags>(from, CL_MEM_FLAGS) & CL_MEM_WRITE_ONLY) == 0;
  return {driver::Memory::retain(from), driver::Memory::retain(to),
          [=](cl_command_queue queue, cl_mem a, cl_mem b) {
            if (size == 0) return CL_SUCCESS;
            return api().clEnqueueCopyBuffer(queue, a, b, fromOffset, toOffset, size, 0, nullptr, nullptr);
          },
          readable ? inWords(fromOffset / 4, to, toOffset, size) : std::nullopt};
}

MemoryCommand copyRectangle(Target target, Rectangle from, Rectangle to, const std::size_t* region) {
  const Triple size = tripleAt(region);
  require(std::ranges::count(size, 0) == 0, CL_INVALID_VALUE, "the region is empty");
  const CheckedRectangle source(target, from, size), destination(target, to, size);
  requireWritable(to.buffer);
  require(from.buffer != to.buffer || source.row == destination.row || source.slice == destination.slice,
          CL_INVALID_VALUE, "a copy within one buffer has two sets of pitches");
  require(source.buffer.root != destination.buffer.root || !rowsOverlap(source, destination, size), CL_MEM_COPY_OVERLAP,
          "the source and the destination overlap");
  return {driver::Memory::retain(from.buffer), driver::Memory::retain(to.buffer),
          [=](cl_command_queue queue, cl_mem a, cl_mem b) {
            return api().clEnqueueCopyBufferRect(queue, a, b, source.origin.data(), destination.origin.data(),
                                                 size.data(), source.row, source.slice, destination.row,
                                                 destination.slice, 0, nullptr, nullptr);
          }};
}

MemoryCommand fillBuffer(Target target, cl_mem buffer, Pattern pattern, std::size_t offset, std::size_t size) {
  CheckedBuffer(target, buffer).requireRange(offset, size);
  requireWritable(buffer);
  const auto bytes = checkedPattern(pattern, offset, size);
  return {{},
          driver::Memory::retain(buffer),
          [=](cl_command_queue queue, cl_mem /*from*/, cl_mem to) {
            if (size == 0) return CL_SUCCESS;
            return api().clEnqueueFillBuffer(queue, to, bytes.data(), bytes.size(), offset, size, 0, nullptr, nullptr);
          },
          bytes.size() <= sizeof(std::uint64_t) ? inWords(repeated(bytes), buffer, offset, size) : std::nullopt};
}

MemoryCommand copySvm(Target target, void* to, const void* from, std::size_t size) {
  requireSvm(target);
  require(to != nullptr && from != nullptr, CL_INVALID_VALUE, "a pointer is null");
  require(!overlap(reinterpret_cast<std::uintptr_t>(to), reinterpret_cast<std::uintptr_t>(from), size),
          CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  return {{}, {}, [=](cl_command_queue queue, cl_mem, cl_mem) {
            if (size == 0) return CL_SUCCESS;
            return api().clEnqueueSVMMemcpy(queue, CL_FALSE, to, from, size, 0, nullptr, nullptr);
          }};
}

MemoryCommand fillSvm(Target target, void* to, Pattern pattern, std::size_t size) {
  requireSvm(target);
  require(to != nullptr, CL_INVALID_VALUE, "the pointer is null");
  const auto bytes = checkedPattern(pattern, reinterpret_cast<std::uintptr_t>(to), size);
  return {{}, {}, [=](cl_command_queue queue, cl_mem, cl_mem) {
            if (size == 0) return CL_SUCCESS;
            return api().clEnqueueSVMMemFill(queue, to, bytes.data(), bytes.size(), size, 0, nullptr, nullptr);
          }};
}

}  // namespace reprise::runtime::commands
