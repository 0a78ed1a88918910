#include "compiler/analysis/opaque_origins.hpp"

#include "compiler/analysis/blocks.hpp"
#include "compiler/analysis/calls.hpp"

namespace reprise::compiler {
namespace {

const clang::DeclContext* calledBody(const clang::CallExpr* call) {
  const clang::BlockExpr* literal = literalOf(call->getCallee());
  if (literal != nullptr) return literal->getBlockDecl();
  return calledDefinition(call);
}

}  // namespace

bool isOpaque(clang::QualType type) { return type->isImageType() || type->isSamplerT() || type->isPipeType(); }

std::vector<OpaqueOrigin> opaqueOrigins(const Program& program, const Module& module, const clang::VarDecl* variable) {
  std::vector<OpaqueOrigin> origins;
  const auto found = [&](const OpaqueOrigin& origin) {
    if (!llvm::is_contained(origins, origin)) origins.push_back(origin);
  };
  llvm::SetVector<const clang::VarDecl*> holders;
  const auto follow = [&](const clang::Expr* value) {
    const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(value->IgnoreParenImpCasts());
    const auto* holder = use != nullptr ? llvm::dyn_cast<clang::VarDecl>(use->getDecl()) : nullptr;
    if (holder != nullptr && holder->hasLocalStorage()) {
      holders.insert(holder);
    } else {
      found({0, std::string(program.source().original(program.source().span(value)))});
    }
  };

  holders.insert(variable);
  for (std::size_t next = 0; next < holders.size(); ++next) {
    if (holders[next]->hasInit()) follow(holders[next]->getInit());
    const auto* parameter = llvm::dyn_cast<clang::ParmVarDecl>(holders[next]);
    if (parameter == nullptr) continue;
    const unsigned position = parameter->getFunctionScopeIndex();
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(parameter->getDeclContext());
    for (const Entry& entry : module.entries) {
      if (entry.isKernel && function != nullptr && function->getName() == entry.name) {
        found({entry.parameters[position].opaqueSlot, ""});
      }
    }
    for (const auto* call : program.all<clang::CallExpr>()) {
      if (calledBody(call) == parameter->getDeclContext()) follow(call->getArg(position));
    }
  }
  return origins;
}

}  // namespace reprise::compiler
