// Syntactic questions about statements.
#pragma once

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

// With its semicolon.
inline Span statementSpan(const SourceText& source, const clang::Stmt* statement) {
  const Span span = source.span(statement);
  const Token& next = source.tokenFrom(span.end);
  return next.text == ";" && !llvm::isa<clang::DeclStmt>(statement) ? Span{span.begin, next.span.end} : span;
}

// Whether it is a full statement, which a compound statement could replace.
inline bool isFullStatement(const Program& program, const clang::Stmt* statement) {
  const clang::Stmt* parent = program.parent(statement);
  if (const auto* branch = llvm::dyn_cast<clang::IfStmt>(parent)) return statement != branch->getCond();
  if (const auto* counted = llvm::dyn_cast<clang::ForStmt>(parent)) return statement == counted->getBody();
  if (const auto* tested = llvm::dyn_cast<clang::WhileStmt>(parent)) return statement == tested->getBody();
  if (const auto* repeated = llvm::dyn_cast<clang::DoStmt>(parent)) return statement == repeated->getBody();
  return llvm::isa<clang::CompoundStmt>(parent) && !llvm::isa_and_nonnull<clang::StmtExpr>(program.parent(parent));
}

// do { ... } while (0)
inline bool runsOnce(const clang::Stmt* loop, const clang::ASTContext& context) {
  const auto* repeated = llvm::dyn_cast<clang::DoStmt>(loop);
  bool again = true;
  return repeated != nullptr && !repeated->getCond()->HasSideEffects(context) &&
         repeated->getCond()->EvaluateAsBooleanCondition(again, context) && !again;
}

}  // namespace reprise::compiler
