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
  FunctionSet roots;
  roots.insert(root);
  return reachableFrom(std::move(roots));
}

FunctionSet reachableFrom(FunctionSet roots) {
  FunctionSet reached = std::move(roots);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    forEachStatement(reached[next]->getBody(), [&](const clang::Stmt* statement) {
      const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
      if (const auto* callee = call != nullptr ? calledDefinition(call) : nullptr) reached.insert(callee);
    });
  }
  return reached;
}

// Each match is propagated to its parents, and from a function's body to the calls of that function.
MayRun::MayRun(const Program& program, llvm::function_ref<bool(const clang::Stmt*)> matches) {
  llvm::DenseMap<const clang::Stmt*, std::vector<const clang::Stmt*>> callsOfBody;
  std::vector<const clang::Stmt*> worklist;
  for (const auto* statement : program.all<clang::Stmt>()) {
    const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
    if (const auto* callee = call != nullptr ? calledDefinition(call) : nullptr) {
      callsOfBody[callee->getBody()].push_back(call);
    }
    if (matches(statement)) worklist.push_back(statement);
  }
  while (!worklist.empty()) {
    const clang::Stmt* statement = worklist.back();
    worklist.pop_back();
    if (statement == nullptr || !found_.insert(statement).second) continue;
    worklist.push_back(program.parent(statement));
    llvm::append_range(worklist, callsOfBody.lookup(statement));
  }
}

}  // namespace reprise::compiler
