// How a kernel shares the elements out among its work-items.
#pragma once

#include "compiler/accesses/trace.hpp"

namespace reprise::compiler {

// More than any buffer holds, and few enough that no product with an element's size overflows.
constexpr std::int64_t kMostElements = std::int64_t{1} << 40;

struct Coverage {
  // The top-level loop whose iterations are the elements. Null if each work-item has the element of its global id.
  const clang::Stmt* loop = nullptr;
  const clang::VarDecl* variable = nullptr;  // It holds the index in that loop.
  const Symbol* index = nullptr;
  const Symbol* count = nullptr;
  std::vector<const Symbol*> conditions;  // If all are 1, the launch visits each index below the count once.

  [[nodiscard]] bool isIndex(const Symbol* symbol) const;
};

Coverage findCoverage(const clang::FunctionDecl* kernel, const Trace& trace, Symbols& symbols);

}  // namespace reprise::compiler
