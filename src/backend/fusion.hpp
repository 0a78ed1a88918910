// Kernels of one device, from any number of programs, as entries that one generated kernel can call. It is plain data,
// so a later process can have it from the cache before the application has built anything.
#pragma once

#include <string>
#include <vector>

#include "executor/executor_layout.hpp"
#include "graph/node.hpp"

namespace reprise::backend {

struct Fusion {
  struct Member {
    graph::FunctionId function = 0;
    std::string name;
    std::uint32_t entry = 0;
    bool seesGroups = false;  // It would show that the driver did not choose the local size.
    std::string obstacle;     // If not empty, it is left out, and has no entry.
  };

  // Null if there is none.
  [[nodiscard]] const Member* find(graph::FunctionId function) const;
  // The node is one that fuses.
  [[nodiscard]] const Entry& entryOf(const graph::Node& node, const executor::ExecutorLayout& layout) const {
    return *layout.entries[find(graph::functionOf(node))->entry].entry;
  }
  // Null if the launch can run inside a kernel that was generated to this layout, with no launch of its own.
  [[nodiscard]] const char* whyNot(const graph::Launch& launch, const executor::ExecutorLayout& layout) const;
  // The same for any node, where copies and fills run as kernels.
  [[nodiscard]] const char* whyNot(const graph::Node& node, const executor::ExecutorLayout& layout) const;

  std::vector<Member> members;  // Ordered by function.
  executor::Modules modules;    // Empty if every member is left out. Otherwise the last is that of the word kernels.
  std::string options;          // For the driver's compiler.
};

// A copy or a fill as a launch of plan/word_kernels.cl. Empty unless it moves whole words.
std::optional<graph::Launch> asWordLaunch(const graph::Node& node);

// Fills in the entry's argument struct, and returns how much local memory the launch takes. `special(index, field)`
// writes each field that stands for a pointer or an opaque object.
template <class Special>
std::uint64_t writeArguments(const Entry& entry, const graph::Arguments& arguments, std::byte* fields,
                             Special special) {
  std::uint64_t localBytes = entry.staticLocalBytes;
  for (std::size_t i = 0; i < arguments.list.size(); ++i) {
    const auto& parameter = entry.parameters[i];
    const auto& argument = arguments.list[i];
    auto* const field = fields + parameter.offset;
    if (parameter.kind == ParameterKind::Buffer || parameter.kind == ParameterKind::Opaque) {
      special(i, field);
    } else if (parameter.kind == ParameterKind::Local) {
      const auto start =
          static_cast<std::uint32_t>(localBytes = executor::roundUp(localBytes, executor::kLocalAlignment));
      std::memcpy(field, &start, sizeof(start));
      localBytes += std::min<std::uint64_t>(argument.value, ~0U);
    } else {
      std::memcpy(field, arguments.bytesOf(argument), std::min(argument.size, parameter.size));
    }
  }
  return localBytes;
}

// Why a kernel may not have this node's buffers together with other commands'; null if it may.
const char* whyUnshareable(const graph::Node& node);

// The local size that the launch names, or that its kernel requires; all 0 if neither does.
std::array<std::uint32_t, 3> groupOf(const Entry& entry, const graph::Range& range);

}  // namespace reprise::backend
