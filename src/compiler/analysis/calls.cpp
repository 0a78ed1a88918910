#include "compiler/analysis/calls.hpp"

namespace reprise::compiler {

void forEachStatement(const clang::Stmt* root, llvm::function_ref<void(const clang::Stmt*)> visit) {
  if (root == nullptr) return;
  visit(root);
  for (const clang::Stmt* child : root->children()) forEachStatement(child, visit);
}

const clang::FunctionDecl* calledDefinition(const clang::CallExpr* call) {
  const clang::FunctionDecl* callee = call->getDirectCallee();
  return callee == nullptr ? nullptr : callee->getDefinition();
}

FunctionSet reachableFrom(const clang::FunctionDecl* root) {
  FunctionSet reached;
  reached.insert(root);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    forEachStatement(reached[next]->getBody(), [&](const clang::Stmt* statement) {
      const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
      if (const auto* callee = call != nullptr ? calledDefinition(call) : nullptr) reached.insert(callee);
    });
  }
  return reached;
}

}  // namespace reprise::compiler
