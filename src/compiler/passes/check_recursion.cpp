// OpenCL C has no recursion, and the steps after this one follow calls without a guard.
#include <fmt/format.h>

#include "compiler/analysis/calls.hpp"
#include "compiler/passes/entry_source.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

bool isUnevaluated(const Program& program, const clang::Stmt* part) {
  while (part != nullptr && !llvm::isa<clang::UnaryExprOrTypeTraitExpr>(part)) part = program.parent(part);
  return part != nullptr;
}

// `running` has every function that has been seen, and says whether its calls are still being followed.
void followCalls(const Program& program, const clang::FunctionDecl* function,
                 llvm::DenseMap<const clang::FunctionDecl*, bool>& running) {
  if (!running.try_emplace(function, true).second) return;
  forEachStatement(function->getBody(), [&](const clang::Stmt* statement) {
    const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
    const clang::FunctionDecl* callee = call != nullptr ? calledDefinition(call) : nullptr;
    if (callee == nullptr || isUnevaluated(program, call)) return;
    if (!running.lookup(callee)) return followCalls(program, callee, running);
    program.error(call->getExprLoc(), fmt::format("OpenCL C has no recursion, but this call of '{}' is recursive",
                                                  callee->getNameAsString()));
  });
  running[function] = false;
}

}  // namespace

void checkRecursion(Program& program, Lowering& lowering) {
  llvm::DenseMap<const clang::FunctionDecl*, bool> running;
  for (std::size_t entry = 0; entry < lowering.module.entries.size(); ++entry) {
    followCalls(program, program.function(entryName(entry)), running);
  }
}

}  // namespace reprise::compiler
