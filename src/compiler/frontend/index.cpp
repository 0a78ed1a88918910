// The only RecursiveASTVisitor, since each takes long to compile.
#include <clang/AST/RecursiveASTVisitor.h>

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {
namespace {

// Clang gives the callee of to_global and its like no source location, so the call's range would start at its argument.
void locateCallee(clang::CallExpr* call, const SourceText& source) {
  auto* callee = llvm::dyn_cast<clang::DeclRefExpr>(call->getCallee()->IgnoreImpCasts());
  if (callee == nullptr || callee->getLocation().isValid() || call->getNumArgs() == 0) return;
  const Token& name = source.tokenBefore(source.tokenBefore(source.span(call->getArg(0)).begin).span.begin);
  callee->setLocation(source.location(name.span.begin));
}

// NOLINTBEGIN(readability-identifier-naming): Clang chooses the names.
class Indexer : public clang::RecursiveASTVisitor<Indexer> {
 public:
  Indexer(Index& index, const SourceText& source) : index_(index), source_(source) {}

  bool dataTraverseStmtPre(clang::Stmt* statement) {
    // The text of a _Static_assert or of an attribute has no type.
    if (const auto* text = llvm::dyn_cast<clang::StringLiteral>(statement); text && text->isUnevaluated()) return false;
    // Declarators that share a type specifier share the expressions in it.
    if (!index_.parents.try_emplace(statement, open_.empty() ? nullptr : open_.back()).second) return false;
    open_.push_back(statement);
    return true;
  }

  bool dataTraverseStmtPost(clang::Stmt* statement) {
    open_.pop_back();
    if (auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) locateCallee(call, source_);
    index_.statements.push_back(statement);
    return true;
  }

  bool TraverseDecl(clang::Decl* declaration) {
    if (declaration == nullptr || declaration->isImplicit() || !seen_.insert(declaration).second) return true;
    const std::size_t first = index_.statements.size();
    RecursiveASTVisitor::TraverseDecl(declaration);
    if (llvm::isa<clang::FunctionDecl>(declaration)) {
      index_.statementsOfFunction[declaration] = {first, index_.statements.size() - first};
    }
    index_.declarations.push_back(declaration);
    return true;
  }

  bool VisitTypeLoc(clang::TypeLoc type) {
    index_.types.push_back(type);
    return true;
  }

  // The base class skips these types.
  bool VisitVectorTypeLoc(clang::VectorTypeLoc vector) { return TraverseTypeLoc(vector.getElementLoc()); }
  bool VisitConvertVectorExpr(clang::ConvertVectorExpr* conversion) {
    return TraverseTypeLoc(conversion->getTypeSourceInfo()->getTypeLoc());
  }

 private:
  Index& index_;
  const SourceText& source_;
  std::vector<const clang::Stmt*> open_;
  llvm::DenseSet<const clang::Decl*> seen_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

Index indexProgram(clang::ASTContext& context, const SourceText& source) {
  Index index;
  Indexer indexer(index, source);
  for (clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
    if (source.contains(declaration->getLocation())) indexer.TraverseDecl(declaration);
  }
  return index;
}

}  // namespace reprise::compiler
