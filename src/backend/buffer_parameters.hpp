// For generated kernels that take any launch's buffers as their own arguments.
#pragma once

#include <algorithm>
#include <string>

#include "driver/execution_traits.hpp"

namespace reprise::backend {

// How many buffers one launch of such a kernel can have.
inline std::size_t bindingCount(const driver::ExecutionTraits& traits) {
  constexpr std::size_t kMostBindings = 240;
  constexpr std::size_t kOwnParameterBytes = 128;
  return std::min(kMostBindings, (traits.parameterBytes - kOwnParameterBytes) / sizeof(std::uint64_t));
}

// The body of a macro that takes X: " X(0) X(1)".
inline std::string everyNumberBelow(std::size_t count) {
  std::string list;
  for (std::size_t n = 0; n < count; ++n) list += " X(" + std::to_string(n) + ")";
  return list;
}

}  // namespace reprise::backend
