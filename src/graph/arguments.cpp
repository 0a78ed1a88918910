#include "graph/arguments.hpp"

#include <algorithm>

namespace reprise::graph {

bool Arguments::isComplete() const { return std::ranges::count(list, Argument::Kind::Unset, &Argument::kind) == 0; }

void Arguments::store(cl_uint index, Argument argument, const void* value) {
  auto& stored = list[index];
  if (argument.kind == Argument::Kind::Wide) {
    const bool fits = stored.kind == Argument::Kind::Wide && stored.size >= argument.size;
    argument.value = fits ? stored.value : wide.size();
    if (!fits) wide.resize(wide.size() + argument.size);
    std::memcpy(wide.data() + argument.value, value, argument.size);
  }
  stored = argument;
}

void Arguments::storeExecInfo(cl_kernel_exec_info name, std::size_t size, const void* value) {
  std::erase_if(execInfo, [&](const ExecInfo& info) { return info.name == name; });
  const auto* bytes = static_cast<const std::byte*>(value);
  if (size != 0 && bytes != nullptr) execInfo.push_back({name, {bytes, bytes + size}});
}

}  // namespace reprise::graph
