// Whether all work-items of a group reach each barrier together.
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
  const clang::Stmt* barrier = nullptr;  // One that some work-items of a group may reach and others not.
  llvm::DenseSet<std::pair<const clang::Stmt*, const clang::VarDecl*>> differingAtBarriers;
  VariableSet everDiffering;
  VariableSet addressTaken;

  [[nodiscard]] bool mayDiffer(const clang::Stmt* atBarrier, const clang::VarDecl* variable) const {
    return differingAtBarriers.contains({atBarrier, variable}) || addressTaken.contains(variable);
  }
};

// `entry` reaches no recursive function.
Divergence findDivergence(const Program& program, const clang::FunctionDecl* entry);

}  // namespace reprise::compiler
