#pragma once

#include <clang/AST/Stmt.h>

#include <cstdint>
#include <optional>

namespace reprise::compiler {

// An upper bound on a loop's iterations, if that is a small constant.
std::optional<std::uint32_t> smallTripCount(const clang::Stmt* loop, const clang::ASTContext& context);

}  // namespace reprise::compiler
