// A kernel's arguments as plain data.
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "executor/batch.hpp"

namespace reprise::runtime {

struct Argument {
  enum class Kind : std::uint32_t {
    Unset,
    Value,   // Up to 8 bytes, in `value`.
    Wide,    // More bytes, which start at the offset `value` of the list's `wide`.
    Null,    // No value was given: `value` bytes of local memory, or a null buffer.
    Buffer,  // `value` is the handle.
    Object,  // The handle of an image, a pipe or a sampler.
    Svm,     // `value` is the address.
  };

  Kind kind = Kind::Unset;
  std::uint32_t size = 0;
  std::uint64_t value = 0;

  bool operator==(const Argument&) const = default;
  [[nodiscard]] bool isHandle() const { return kind == Kind::Buffer || kind == Kind::Object; }
  [[nodiscard]] void* address() const { return reinterpret_cast<void*>(value); }
  // What clSetKernelArg was given.
  [[nodiscard]] const void* bytes(const std::byte* wide) const {
    return kind == Kind::Wide ? static_cast<const void*>(wide + value) : &value;
  }
  cl_int passTo(cl_kernel kernel, cl_uint index, const std::byte* wide) const;
};

struct ExecInfo {
  cl_kernel_exec_info name = 0;
  std::vector<std::byte> value;
};

struct ArgumentList {
  // What the arguments of clSetKernelArg amount to. A Wide has no place until it is stored.
  static Argument classify(std::size_t size, const void* value);
  void store(cl_uint index, Argument argument, const void* value);
  // Whether the argument is what clSetKernelArg makes of this.
  [[nodiscard]] bool holds(cl_uint index, std::size_t size, const void* value) const {
    const Argument& held = list[index];
    if (value == nullptr) return held.kind == Argument::Kind::Null && held.value == size;
    const bool hasBytes = held.isHandle() || held.kind == Argument::Kind::Value || held.kind == Argument::Kind::Wide;
    return hasBytes && held.size == size && std::memcmp(held.bytes(wide.data()), value, size) == 0;
  }
  void storeExecInfo(cl_kernel_exec_info name, std::size_t size, const void* value);
  [[nodiscard]] bool isComplete() const;

  std::vector<Argument> list;
  std::vector<std::byte> wide;
  std::vector<ExecInfo> execInfo;
};

class Routine;

// One launch, wherever it is kept.
struct LaunchView {
  Routine* routine = nullptr;
  const executor::Range* range = nullptr;
  std::span<const Argument> arguments;
  const std::byte* wide = nullptr;
  std::span<const ExecInfo> execInfo;
};

}  // namespace reprise::runtime
