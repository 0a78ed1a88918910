// The only RecursiveASTVisitor, since each takes long to compile.
#include <clang/AST/RecursiveASTVisitor.h>

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {
namespace {

// NOLINTBEGIN(readability-identifier-naming): Clang chooses the names.
class Indexer : public clang::RecursiveASTVisitor<Indexer> {
 public:
  explicit Indexer(Index& index) : index_(index) {}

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
  bool VisitConvertVectorExpr(clang::ConvertVectorExpr* conversion) {
    return TraverseTypeLoc(conversion->getTypeSourceInfo()->getTypeLoc());
  }

 private:
  Index& index_;
  std::vector<const clang::Stmt*> open_;
  llvm::DenseSet<const clang::Decl*> seen_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

Index indexProgram(clang::ASTContext& context, const SourceText& source) {
  Index index;
  Indexer indexer(index);
  for (clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
    if (source.contains(declaration->getLocation())) indexer.TraverseDecl(declaration);
  }
  return index;
}

}  // namespace reprise::compiler
