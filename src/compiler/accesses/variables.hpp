// What code does to private variables, from its syntax alone.
#pragma once

#include <llvm/ADT/MapVector.h>

#include <optional>

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

// Null unless the expression only names a variable.
const clang::VarDecl* namedVariable(const clang::Expr* expression);

struct VariableUse {
  explicit VariableUse(const clang::Stmt* code);

  // The assignments, increments and decrements of each variable or a part of it.
  llvm::MapVector<const clang::VarDecl*, llvm::SmallVector<const clang::Expr*, 1>> changes;
  llvm::DenseSet<const clang::VarDecl*> addressTaken;
  llvm::DenseSet<const clang::VarDecl*> declared;
  bool hasJumps = false;  // Has a label, or a `case` inside another statement of its switch.
};

// `v++`, `v += step`, `v = v + step` or the same downwards, for an integer variable.
struct Increment {
  const clang::Expr* whole = nullptr;
  const clang::VarDecl* variable = nullptr;
  const clang::Expr* step = nullptr;  // Null for 1.
  bool down = false;
};
std::optional<Increment> incrementIn(const clang::Stmt* statement);

// The parts of a `for`, `while` or `do` statement. Only the body is never null.
struct LoopParts {
  const clang::Stmt* start = nullptr;
  const clang::Expr* test = nullptr;
  const clang::Stmt* body = nullptr;
  const clang::Expr* next = nullptr;
};
std::optional<LoopParts> loopParts(const clang::Stmt* statement);

// A loop that tests a variable against a limit before each iteration, and changes it only at the end of one.
struct CountedLoop {
  Increment increment;
  const clang::Expr* limit = nullptr;  // In the type of the comparison.
  bool inclusive = false;
};
std::optional<CountedLoop> countedLoop(const clang::Stmt* loop, const clang::ASTContext& context);

}  // namespace reprise::compiler
