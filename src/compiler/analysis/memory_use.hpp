// A flow-insensitive alias analysis. It finds the loads that may be divergent even from a uniform address.
#pragma once

#include <llvm/ADT/EquivalenceClasses.h>

#include "compiler/analysis/calls.hpp"

namespace reprise::compiler {

// The variable that holds the object; null if the object is reached through a pointer.
const clang::VarDecl* variableHolding(const clang::Expr* object);
// What an assignment, an increment or a decrement changes; null for any other statement.
const clang::Expr* assignedObject(const clang::Stmt* statement);

class MemoryUse {
 public:
  explicit MemoryUse(const FunctionSet& functions);

  [[nodiscard]] bool isAddressTaken(const clang::VarDecl* variable) const { return addressTaken_.contains(variable); }
  // For an object behind a pointer: it may be private, or another group of this launch may be writing it.
  [[nodiscard]] bool mayDiverge(const clang::Expr* object) const;

 private:
  void note(const clang::FunctionDecl* function, const clang::Stmt* statement);
  void noteCall(const clang::CallExpr* call);
  // `holder` may now point where `value` does.
  void flow(const clang::Decl* holder, const clang::Expr* value);
  void markWritten(const clang::Expr* address);

  llvm::DenseSet<const clang::VarDecl*> addressTaken_;
  llvm::DenseSet<const clang::Expr*> subscripted_;
  // Alias sets of variables, fields and function results. The set that contains null may be written through.
  llvm::EquivalenceClasses<const clang::Decl*> buffers_;
};

}  // namespace reprise::compiler
