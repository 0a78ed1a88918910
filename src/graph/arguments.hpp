// A kernel's arguments as plain data.
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace reprise::graph {

struct Argument {
  enum class Kind : std::uint32_t {
    Unset,
    Value,   // Up to 8 bytes, in `value`.
    Wide,    // More bytes, which start at the offset `value` of the list's `wide`.
    Null,    // No value was given: `value` bytes of local memory, or a null buffer.
    Buffer,  // `value` is the handle.
    Object,  // The handle of an image, a pipe or a sampler.
    Svm,     // `value` is the address.
    Usm,     // The same, in a driver's unified shared memory.
  };

  Kind kind = Kind::Unset;
  std::uint32_t size = 0;
  std::uint64_t value = 0;

  bool operator==(const Argument&) const = default;

  [[nodiscard]] bool isHandle() const { return kind == Kind::Buffer || kind == Kind::Object; }
  [[nodiscard]] bool isAddress() const { return kind == Kind::Svm || kind == Kind::Usm; }
  [[nodiscard]] void* address() const { return reinterpret_cast<void*>(value); }
};

struct ExecInfo {
  cl_kernel_exec_info name = 0;
  std::vector<std::byte> value;

  bool operator==(const ExecInfo&) const = default;
};

struct Arguments {
  bool operator==(const Arguments&) const = default;

  // What clSetKernelArg was given.
  [[nodiscard]] const void* bytesOf(const Argument& argument) const {
    return argument.kind == Argument::Kind::Wide ? static_cast<const void*>(wide.data() + argument.value)
                                                 : &argument.value;
  }
  // Whether the argument is what clSetKernelArg makes of this.
  [[nodiscard]] bool holds(cl_uint index, std::size_t size, const void* value) const {
    const Argument& held = list[index];
    if (value == nullptr) return held.kind == Argument::Kind::Null && held.value == size;
    const bool hasBytes = held.isHandle() || held.kind == Argument::Kind::Value || held.kind == Argument::Kind::Wide;
    return hasBytes && held.size == size && std::memcmp(bytesOf(held), value, size) == 0;
  }
  [[nodiscard]] bool isComplete() const;

  // A Wide argument gets its place here.
  void store(cl_uint index, Argument argument, const void* value);
  void storeExecInfo(cl_kernel_exec_info name, std::size_t size, const void* value);

  std::vector<Argument> list;
  std::vector<std::byte> wide;
  std::vector<ExecInfo> execInfo;
};

}  // namespace reprise::graph
