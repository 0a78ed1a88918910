#include "compiler/frontend/program.hpp"

#include <clang/AST/Attr.h>

#include <algorithm>
#include <stdexcept>

namespace reprise::compiler {

Program::Program(const std::string& text, const std::string& prelude, const Dialect& dialect,
                 const CompileTarget& target, std::string& log)
    : instance_({{"<generated>", text}, {{"prelude", "#pragma clang system_header\n" + prelude}}, {}, {}}, dialect,
                target, log),
      context_(instance_.parse()),
      source_(context_.getSourceManager(), context_.getLangOpts()),
      index_(indexProgram(context_, source_)) {
  for (const auto* function : all<clang::FunctionDecl>()) {
    if (function->doesThisDeclarationHaveABody() && function->getBody() != nullptr) {
      functions_.push_back(function);
      functionsByName_.try_emplace(function->getName(), function);
    }
  }
  findTopLevel();
}

void Program::findTopLevel() {
  llvm::DenseSet<unsigned> functionEnds;
  for (const auto* function : functions_) functionEnds.insert(source_.span(function->getBody()).end);
  const Token* first = &source_.tokenFrom(0);
  for (const Token* token = first; !token->text.empty();) {
    token = &source_.closing(*token);
    const Token* next = &source_.tokenFrom(token->span.end);
    if (token->text == ";" || functionEnds.contains(token->span.end) || next->text.empty()) {
      topLevel_.push_back({std::exchange(first, next)->span.begin, token->span.end});
    }
    token = next;
  }
}

std::vector<const clang::FunctionDecl*> Program::kernels() const {
  std::vector<const clang::FunctionDecl*> found;
  llvm::copy_if(functions_, std::back_inserter(found),
                [](const clang::FunctionDecl* function) { return function->hasAttr<clang::OpenCLKernelAttr>(); });
  return found;
}

const clang::FunctionDecl* Program::function(llvm::StringRef name) const { return functionsByName_.lookup(name); }

const clang::FunctionDecl* Program::functionAt(unsigned offset) const {
  const auto found =
      llvm::partition_point(functions_, [&](const auto* function) { return source_.span(function).end <= offset; });
  return found != functions_.end() && source_.span(*found).begin <= offset ? *found : nullptr;
}

Span Program::topLevelAt(unsigned offset) const {
  const auto found = llvm::partition_point(topLevel_, [&](Span span) { return span.end <= offset; });
  if (found == topLevel_.end()) throw std::logic_error("an offset lies after the last declaration");
  return *found;
}

llvm::StringRef Program::builtinName(const clang::CallExpr* call) const {
  const clang::FunctionDecl* callee = call->getDirectCallee();
  if (callee == nullptr || callee->isDefined()) return {};
  // Clang declares a built-in where it is first used, and some, such as to_global, anew for each pointer type.
  if (callee->getIdentifier() != nullptr && callee->getIdentifier()->getBuiltinID() != 0) return callee->getName();
  const clang::FunctionDecl* first = callee->getFirstDecl();
  return first->isImplicit() || !source_.contains(first->getLocation()) ? callee->getName() : "";
}

bool Program::usesBuiltin(llvm::function_ref<bool(llvm::StringRef)> matches) const {
  if (failed()) return llvm::any_of(source_.tokens(), [&](const Token& token) { return matches(token.text); });
  const auto isMatchingType = [&](clang::TypeLoc type) {
    const auto alias = type.getAs<clang::TypedefTypeLoc>();
    return alias && !source_.contains(alias.getTypedefNameDecl()->getLocation()) &&
           matches(alias.getTypedefNameDecl()->getName());
  };
  return llvm::any_of(types(), isMatchingType) ||
         llvm::any_of(all<clang::CallExpr>(), [&](const auto* call) { return matches(builtinName(call)); });
}

void Program::error(clang::SourceLocation location, const std::string& message) const {
  clang::DiagnosticsEngine& diagnostics = context_.getDiagnostics();
  diagnostics.Report(location, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0")) << message;
}

}  // namespace reprise::compiler
