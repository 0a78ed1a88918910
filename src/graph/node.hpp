// One command, whether it came from a queue or from a command buffer. A node is a value that keeps alive what it
// names; nothing here calls the driver.
#pragma once

#include <functional>
#include <memory>
#include <variant>

#include "graph/arguments.hpp"
#include "graph/range.hpp"

namespace reprise::runtime {
class Memory;
struct KernelTarget;
}  // namespace reprise::runtime

namespace reprise::graph {

// Names a kernel function by its program's text, options and device, and so is the same in every process.
using FunctionId = std::uint64_t;
// In a loop, copies and fills count as two more functions.
constexpr FunctionId kCopyFunction = 1;
constexpr FunctionId kFillFunction = 2;

struct Buffer {
  cl_mem handle = nullptr;
  std::shared_ptr<runtime::Memory> memory;

  bool operator==(const Buffer& other) const { return handle == other.handle; }
};

struct Marker {
  bool operator==(const Marker&) const = default;
};

struct Launch {
  FunctionId function = 0;
  Range range;
  Arguments arguments;
  std::vector<std::shared_ptr<runtime::Memory>> memory;  // One for each argument; null unless that is a handle.
  std::shared_ptr<const runtime::KernelTarget> kernel;
  cl_command_queue defaultQueue = nullptr;
  bool needsExecutor = false;     // A parent, or a range whose groups the driver cannot serve.
  std::uint32_t printfCalls = 0;  // The driver's limit, if it has one and the launch is to keep what exceeds it.

  bool operator==(const Launch& other) const {
    return function == other.function && range == other.range && arguments == other.arguments;
  }
};

struct Copy {
  Buffer from;
  Buffer to;
  std::size_t fromOffset = 0;
  std::size_t toOffset = 0;
  std::size_t size = 0;

  bool operator==(const Copy&) const = default;
};

struct Fill {
  Buffer to;
  std::size_t offset = 0;
  std::size_t size = 0;
  std::vector<std::byte> pattern;

  bool operator==(const Fill&) const = default;
};

// A read or a write.
struct Transfer {
  bool isRead = false;
  Buffer buffer;
  std::size_t offset = 0;
  std::size_t size = 0;
  std::byte* host = nullptr;
  std::shared_ptr<void> hostOwner;  // Set if the host memory is the layer's own.

  bool operator==(const Transfer&) const = default;
  [[nodiscard]] bool overlaps(const std::byte* start, std::size_t bytes) const {
    return host < start + bytes && start < host + size;
  }
};

// What only the driver can do: rectangles, images and SVM. Either object may be null.
struct DriverCall {
  Buffer from;
  Buffer to;
  // Takes the two objects, or those that a loop has swapped in for them.
  std::function<cl_int(cl_command_queue queue, cl_mem from, cl_mem to)> enqueue;

  bool operator==(const DriverCall& other) const { return this == &other; }
};

using Node = std::variant<Marker, Launch, Copy, Fill, Transfer, DriverCall>;
// A node never changes, so commands that are equal may share one.
using NodeRef = std::shared_ptr<const Node>;

// 0 for a node that no kernel can stand for.
inline FunctionId functionOf(const Node& node) {
  if (const auto* launch = std::get_if<Launch>(&node)) return launch->function;
  if (std::holds_alternative<Copy>(node)) return kCopyFunction;
  return std::holds_alternative<Fill>(node) ? kFillFunction : 0;
}

}  // namespace reprise::graph
