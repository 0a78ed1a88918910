// An enqueued block may capture an image or a sampler that is one kernel argument in one call and another in the next.
// Each parameter that passes it on then gets a selector, a number that says which one it is. The block captures that
// too.
#include <fmt/format.h>
#include <llvm/ADT/SetVector.h>

#include "compiler/analysis/blocks.hpp"
#include "compiler/analysis/opaque_origins.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

using Parameters = llvm::SetVector<const clang::ParmVarDecl*>;

// What a call passes as the selector of `argument`.
std::string selectorValue(const Program& program, const Module& module, const clang::Expr* argument,
                          Parameters& followed) {
  const clang::ParmVarDecl* parameter = parameterBehind(argument);
  const std::vector<OpaqueOrigin> origins = opaqueOrigins(program, module, argument);
  if (origins.size() < 2) return fmt::format("{}U", origins.empty() ? 0 : origins.front().number());
  followed.insert(parameter);
  return selectorName(parameter);
}

}  // namespace

void addOpaqueSelectors(Program& program, Lowering& lowering) {
  SourceText& source = program.source();
  Parameters followed;
  for (const auto* literal : program.all<clang::BlockExpr>()) {
    for (const clang::DeclRefExpr* use : outerUses(program, literal)) {
      if (!isOpaque(use->getType()) || opaqueOrigins(program, lowering.module, use).size() < 2) continue;
      source.insert(source.span(literal->getBody()).end - 1,
                    fmt::format("(void){};", selectorValue(program, lowering.module, use, followed)));
    }
  }

  // Selectors come last, in the order in which they are found.
  for (std::size_t next = 0; next < followed.size(); ++next) {
    const clang::ParmVarDecl* parameter = followed[next];
    const clang::DeclContext* owner = parameter->getDeclContext();
    const std::string declaration = ", uint " + selectorName(parameter);
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(owner)) {
      for (const clang::FunctionDecl* each : function->redecls()) {
        source.insert(source.span(each->getFunctionTypeLoc().getRParenLoc()).begin, declaration);
      }
    } else {
      return program.error(parameter->getLocation(),
                           fmt::format("Reprise cannot tell which kernel argument '{}' is; use a function, not a block",
                                       parameter->getNameAsString()));
    }
    for (const clang::CallExpr* call : callsOf(program, owner)) {
      const clang::Expr* argument = call->getArg(parameter->getFunctionScopeIndex());
      source.insert(source.span(call->getRParenLoc()).begin,
                    ", " + selectorValue(program, lowering.module, argument, followed));
    }
  }
}

}  // namespace reprise::compiler
