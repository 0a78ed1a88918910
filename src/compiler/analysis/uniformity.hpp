// Whether all work-items of a group reach each barrier together.
#pragma once

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

inline bool isBarrier(llvm::StringRef builtin) { return builtin == "barrier" || builtin == "work_group_barrier"; }

struct Divergence {
  const clang::Stmt* barrier = nullptr;  // One that some work-items of a group may reach and others not.
  llvm::DenseSet<std::pair<const clang::Stmt*, const clang::VarDecl*>> differingAtBarriers;
  llvm::DenseSet<const clang::VarDecl*> addressTaken;

  [[nodiscard]] bool mayDiffer(const clang::Stmt* atBarrier, const clang::VarDecl* variable) const {
    return differingAtBarriers.contains({atBarrier, variable}) || addressTaken.contains(variable);
  }
};

// `entry` reaches no recursive function.
Divergence findDivergence(const Program& program, const clang::FunctionDecl* entry);

}  // namespace reprise::compiler
