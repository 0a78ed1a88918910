// Questions about blocks. OpenCL C lets a block variable be set only once, so each has one literal.
#pragma once

#include <optional>
#include <vector>

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

// The literal that an expression of block type stands for; null if it is no literal and no variable that has one.
const clang::BlockExpr* literalOf(const clang::Expr* block);

// The first use of each automatic variable from outside the literal. Unlike BlockDecl::captures(), it misses none.
std::vector<const clang::DeclRefExpr*> outerUses(const Program& program, const clang::BlockExpr* literal);

// The position of the block among the arguments of enqueue_kernel or a get_kernel_* query; empty for other calls.
std::optional<unsigned> blockArgument(const Program& program, const clang::CallExpr* call);

}  // namespace reprise::compiler
