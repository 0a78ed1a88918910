// The user's kernels among a module's entries.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "module/module.hpp"

namespace reprise {

// Null if there is none.
inline const Entry* findKernel(const Module& module, std::string_view name) {
  const auto found =
      std::ranges::find_if(module.entries, [&](const Entry& entry) { return entry.isKernel && entry.name == name; });
  return found == module.entries.end() ? nullptr : &*found;
}

inline std::vector<std::string> kernelNamesOf(const Module& module) {
  std::vector<std::string> names;
  for (const auto& entry : module.entries) {
    if (entry.isKernel) names.push_back(entry.name);
  }
  return names;
}

}  // namespace reprise
