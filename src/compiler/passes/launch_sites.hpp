// Each call of enqueue_kernel or enqueue_marker becomes a function with the call sequence in interface.cl.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/passes/entry_source.hpp"
#include "compiler/passes/lowering.hpp"

namespace reprise::compiler {

// Adds the call to Module::sites, and returns its index.
std::size_t addSite(const Program& program, Module& module, const clang::CallExpr* call);

struct EnqueuedBlock {
  std::size_t entry = 0;
  std::vector<EntryArgument> arguments;  // The captures, and then the block's own parameters.
  std::vector<std::string> captures;     // Their values at the call; for an opaque one, its origin's number.
};

void lowerEnqueueKernel(Program& program, Module& module, const clang::CallExpr* call, const EnqueuedBlock& block);
void lowerEnqueueMarker(Program& program, Module& module, const clang::CallExpr* call);

}  // namespace reprise::compiler
