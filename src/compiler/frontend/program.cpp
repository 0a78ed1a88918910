#include "compiler/frontend/program.hpp"

#include <clang/AST/Attr.h>

#include <algorithm>
#include <stdexcept>

namespace reprise::compiler {
namespace {

// Where a call is given a constant sampler, Clang puts the variable's initialiser in the place of its name.
void addSamplerArguments(const Program& program, std::vector<Mention>& found) {
  const auto valueIn = [](const clang::Expr* sampler) {
    const auto* cast = llvm::dyn_cast_or_null<clang::CastExpr>(sampler);
    return cast && cast->getCastKind() == clang::CK_IntToOCLSampler ? cast->getSubExpr() : nullptr;
  };
  llvm::DenseMap<const clang::Expr*, const clang::VarDecl*> samplers;
  for (const auto* variable : program.all<clang::VarDecl>()) {
    if (const clang::Expr* value = valueIn(variable->getInit())) samplers[value] = variable->getCanonicalDecl();
  }
  if (samplers.empty()) return;

  const SourceText& source = program.source();
  llvm::DenseSet<unsigned> known;
  for (const Mention& mention : found) known.insert(mention.span.begin);
  for (const auto* call : program.all<clang::CallExpr>()) {
    for (const clang::Expr* argument : call->arguments()) {
      const clang::VarDecl* sampler = samplers.lookup(valueIn(argument));
      if (sampler == nullptr) continue;
      for (const Token& token : source.tokens(source.span(call))) {
        const std::string_view before = source.tokenBefore(token.span.begin).text;
        if (sampler->getName() == llvm::StringRef(token.text) && before != "." && before != "->" &&
            known.insert(token.span.begin).second) {
          found.push_back({sampler, token.span});
        }
      }
    }
  }
}

}  // namespace

Program::Program(const std::string& text, const std::string& prelude, const Dialect& dialect,
                 const CompileTarget& target, std::string& log)
    : instance_({{"<generated>", text}, {{"prelude", "#pragma clang system_header\n" + prelude}}, {}, {}}, dialect,
                target, log),
      context_(instance_.parse()),
      source_(context_.getSourceManager(), context_.getLangOpts()),
      index_(indexProgram(context_, source_)) {
  for (const auto* function : all<clang::FunctionDecl>()) {
    if (function->doesThisDeclarationHaveABody() && function->getBody() != nullptr) functions_.push_back(function);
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

std::vector<Mention> Program::mentions() const {
  std::vector<Mention> found;
  const auto add = [&](const clang::NamedDecl* named, clang::SourceLocation location) {
    if (named->getIdentifier() == nullptr || !source_.contains(location)) return;
    if (llvm::isa<clang::FieldDecl, clang::IndirectFieldDecl, clang::LabelDecl>(named)) return;
    const Span span = source_.span(location);
    if (named->getName() != llvm::StringRef(source_.original(span))) return;  // In the body of a macro.
    found.push_back({llvm::cast<clang::NamedDecl>(named->getCanonicalDecl()), span});
  };
  for (const auto* named : all<clang::NamedDecl>()) add(named, named->getLocation());
  for (const auto* use : all<clang::DeclRefExpr>()) add(use->getDecl(), use->getLocation());
  for (const clang::TypeLoc type : types()) {
    if (const auto alias = type.getAs<clang::TypedefTypeLoc>()) add(alias.getTypedefNameDecl(), alias.getNameLoc());
    if (const auto tag = type.getAs<clang::TagTypeLoc>()) add(tag.getDecl(), tag.getNameLoc());
  }
  addSamplerArguments(*this, found);
  return found;
}

std::vector<const clang::FunctionDecl*> Program::kernels() const {
  std::vector<const clang::FunctionDecl*> found;
  llvm::copy_if(functions_, std::back_inserter(found),
                [](const clang::FunctionDecl* function) { return function->hasAttr<clang::OpenCLKernelAttr>(); });
  return found;
}

const clang::FunctionDecl* Program::function(llvm::StringRef name) const {
  const auto found = llvm::find_if(functions_, [&](const auto* function) { return function->getName() == name; });
  return found == functions_.end() ? nullptr : *found;
}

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

void Program::error(clang::SourceLocation location, const std::string& message) const {
  clang::DiagnosticsEngine& diagnostics = context_.getDiagnostics();
  diagnostics.Report(location, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "%0")) << message;
}

}  // namespace reprise::compiler
