#include "compiler/analysis/blocks.hpp"

#include <llvm/ADT/SmallPtrSet.h>

#include "compiler/analysis/calls.hpp"

namespace reprise::compiler {

const clang::BlockExpr* literalOf(const clang::Expr* block) {
  llvm::SmallPtrSet<const clang::Decl*, 4> seen;
  while (block != nullptr) {
    block = block->IgnoreParenCasts();
    const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(block);
    if (use == nullptr) break;
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(use->getDecl());
    block = variable != nullptr && seen.insert(variable).second ? variable->getAnyInitializer() : nullptr;
  }
  return llvm::dyn_cast_or_null<clang::BlockExpr>(block);
}

std::vector<const clang::DeclRefExpr*> outerUses(const Program& program, const clang::BlockExpr* literal) {
  const SourceText& source = program.source();
  const Span inside = source.span(literal);
  std::vector<const clang::DeclRefExpr*> uses;
  llvm::SmallPtrSet<const clang::Decl*, 8> seen;
  const auto note = [&](const clang::Stmt* statement) {
    const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(statement);
    const auto* variable = use != nullptr ? llvm::dyn_cast<clang::VarDecl>(use->getDecl()) : nullptr;
    if (variable == nullptr || !variable->hasLocalStorage() || use->isNonOdrUse() == clang::NOUR_Unevaluated) return;
    if (!inside.contains(source.span(variable->getLocation())) && seen.insert(variable).second) uses.push_back(use);
  };
  forEachStatement(literal->getBody(), [&](const clang::Stmt* statement) {
    if (const auto* nested = llvm::dyn_cast<clang::BlockExpr>(statement)) {
      llvm::for_each(outerUses(program, nested), note);
    }
    note(statement);
  });
  return uses;
}

std::optional<unsigned> blockArgument(const Program& program, const clang::CallExpr* call) {
  const llvm::StringRef name = program.builtinName(call);
  if (name != "enqueue_kernel" && !name.starts_with("get_kernel_")) return std::nullopt;
  for (unsigned position = 0; position < call->getNumArgs(); ++position) {
    if (call->getArg(position)->getType()->isBlockPointerType()) return position;
  }
  return std::nullopt;
}

}  // namespace reprise::compiler
