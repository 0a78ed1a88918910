// Who calls whom.
#pragma once

#include <clang/AST/Expr.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SetVector.h>

namespace reprise::compiler {

// `root` and all below it, parents first. It does not enter block literals.
void forEachStatement(const clang::Stmt* root, llvm::function_ref<void(const clang::Stmt*)> visit);

// Null for a built-in, a block or a function without a body.
const clang::FunctionDecl* calledDefinition(const clang::CallExpr* call);

// The definitions that a call of `root` can run, `root` first.
using FunctionSet = llvm::SetVector<const clang::FunctionDecl*>;
FunctionSet reachableFrom(const clang::FunctionDecl* root);

}  // namespace reprise::compiler
