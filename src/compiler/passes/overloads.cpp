// Gives overloads that take pointers names of their own. Later passes change pointers' address spaces, after which a
// call could resolve to another overload, or two overloads could have the same parameters.
#include <clang/AST/Attr.h>
#include <fmt/format.h>

#include "compiler/passes/passes.hpp"

namespace reprise::compiler {

void renameOverloads(Program& program, Lowering& /*lowering*/) {
  SourceText& source = program.source();
  const auto isRenamed = [](const clang::FunctionDecl* function) {
    return function != nullptr && function->isDefined() && function->hasAttr<clang::OverloadableAttr>() &&
           !function->getDefinition()->hasAttr<clang::OpenCLKernelAttr>() &&
           llvm::any_of(function->parameters(), [](const auto* each) { return each->getType()->isPointerType(); });
  };
  for (const auto& [declaration, span] : program.nameReferences()) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (!isRenamed(function)) continue;
    source.wrap(span, "", fmt::format("__overload{}", source.span(function->getDefinition()->getLocation()).begin));
  }
  for (const auto* name : program.all<clang::PredefinedExpr>()) {
    if (!isRenamed(program.functionAt(source.span(name).begin))) continue;
    source.replace(source.span(name), fmt::format("\"{}\"", name->getFunctionName()->getString().str()));
  }
}

}  // namespace reprise::compiler
