// Divergence analysis. A value is uniform if all work-items of a group have the same, and divergent otherwise. A
// barrier is divergent if only some of them may reach it.
#pragma once

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

inline bool isBarrier(llvm::StringRef builtin) { return builtin == "barrier" || builtin == "work_group_barrier"; }
inline bool isBarrierCall(const Program& program, const clang::Stmt* statement) {
  const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
  return call != nullptr && isBarrier(program.builtinName(call));
}

using VariableSet = llvm::DenseSet<const clang::VarDecl*>;

struct Divergence {
  const clang::Stmt* barrier = nullptr;  // A divergent one, if there is any.
  llvm::DenseSet<std::pair<const clang::Stmt*, const clang::VarDecl*>> divergentAtBarriers;
  VariableSet everDivergent;
  VariableSet addressTaken;

  [[nodiscard]] bool mayDiverge(const clang::Stmt* atBarrier, const clang::VarDecl* variable) const {
    return divergentAtBarriers.contains({atBarrier, variable}) || addressTaken.contains(variable);
  }
};

// `entry` reaches no recursive function.
Divergence findDivergence(const Program& program, const clang::FunctionDecl* entry);

}  // namespace reprise::compiler
