// The call graph.
#pragma once

#include <clang/AST/Expr.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SetVector.h>

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

// `root` and all below it, parents first. It does not enter block literals.
void forEachStatement(const clang::Stmt* root, llvm::function_ref<void(const clang::Stmt*)> visit);

// Null for a built-in, a block or a function without a body.
const clang::FunctionDecl* calledDefinition(const clang::CallExpr* call);

// The definitions that a call of `root` can run, `root` first.
using FunctionSet = llvm::SetVector<const clang::FunctionDecl*>;
FunctionSet reachableFrom(const clang::FunctionDecl* root);
FunctionSet reachableFrom(FunctionSet roots);

// Answers whether code can run a statement of some kind, itself or through calls. It is built in linear time.
class MayRun {
 public:
  MayRun(const Program& program, llvm::function_ref<bool(const clang::Stmt*)> matches);

  // For an expression or a statement in a function, or a function's body.
  bool operator()(const clang::Stmt* code) const { return found_.contains(code); }

 private:
  llvm::DenseSet<const clang::Stmt*> found_;
};

}  // namespace reprise::compiler
