#include "compiler/analysis/opaque_origins.hpp"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Support/DJB.h>

#include "compiler/analysis/blocks.hpp"
#include "compiler/analysis/calls.hpp"

namespace reprise::compiler {
namespace {

const clang::VarDecl* automaticVariable(const clang::Expr* value) {
  const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(value->IgnoreParenImpCasts());
  const auto* variable = use != nullptr ? llvm::dyn_cast<clang::VarDecl>(use->getDecl()) : nullptr;
  return variable != nullptr && variable->hasLocalStorage() ? variable : nullptr;
}

// Such variables cannot be assigned to.
const clang::Expr* withoutCopies(const clang::Expr* value) {
  llvm::SmallPtrSet<const clang::VarDecl*, 4> seen;
  for (const clang::VarDecl* copy = automaticVariable(value); copy && copy->hasInit() && seen.insert(copy).second;
       copy = automaticVariable(value)) {
    value = copy->getInit();
  }
  return value;
}

}  // namespace

std::uint32_t OpaqueOrigin::number() const { return constant.empty() ? slot : llvm::djbHash(constant) | 1U << 31; }

bool isOpaque(clang::QualType type) { return type->isImageType() || type->isSamplerT() || type->isPipeType(); }

const clang::ParmVarDecl* parameterBehind(const clang::Expr* value) {
  return llvm::dyn_cast_or_null<clang::ParmVarDecl>(automaticVariable(withoutCopies(value)));
}

std::vector<const clang::CallExpr*> callsOf(const Program& program, const clang::DeclContext* callee) {
  std::vector<const clang::CallExpr*> calls = program.all<clang::CallExpr>();
  llvm::erase_if(calls, [&](const clang::CallExpr* call) {
    const clang::BlockExpr* literal = literalOf(call->getCallee());
    return literal != nullptr ? literal->getBlockDecl() != callee : calledDefinition(call) != callee;
  });
  return calls;
}

std::vector<OpaqueOrigin> opaqueOrigins(const Program& program, const Module& module, const clang::Expr* value) {
  std::vector<OpaqueOrigin> origins;
  const auto found = [&](const OpaqueOrigin& origin) {
    if (!llvm::is_contained(origins, origin)) origins.push_back(origin);
  };
  llvm::SetVector<const clang::ParmVarDecl*> parameters;
  const auto follow = [&](const clang::Expr* held) {
    if (const clang::ParmVarDecl* parameter = parameterBehind(held)) {
      parameters.insert(parameter);
    } else {
      const clang::Expr* constant = withoutCopies(held);
      found({0, std::string(program.source().original(program.source().span(constant))),
             constant->IgnoreParenImpCasts()->getType()->isIntegerType()});
    }
  };

  follow(value);
  for (std::size_t next = 0; next < parameters.size();) {  // It grows meanwhile.
    const clang::ParmVarDecl* parameter = parameters[next++];
    const clang::DeclContext* owner = parameter->getDeclContext();
    const unsigned position = parameter->getFunctionScopeIndex();
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(owner);
    for (const Entry& entry : module.entries) {
      if (entry.isKernel && function != nullptr && function->getName() == entry.name) {
        found({entry.parameters[position].opaqueSlot, ""});
      }
    }
    for (const clang::CallExpr* call : callsOf(program, owner)) follow(call->getArg(position));
  }
  return origins;
}

std::string selectorName(const clang::ParmVarDecl* parameter) { return (kSelectorPrefix + parameter->getName()).str(); }

std::vector<std::string> selectorsFromHost(const clang::FunctionDecl* kernel, const Entry& entry) {
  std::vector<std::string> values;
  for (const clang::ParmVarDecl* selector : kernel->parameters().drop_front(entry.parameters.size())) {
    const llvm::StringRef name = selector->getName().drop_front(kSelectorPrefix.size());
    const auto parameter = llvm::find_if(entry.parameters, [&](const Parameter& each) { return each.name == name; });
    values.push_back(std::to_string(parameter->opaqueSlot));
  }
  return values;
}

}  // namespace reprise::compiler
