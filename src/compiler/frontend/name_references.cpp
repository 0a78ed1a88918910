// Finds every place where a declaration is named, so that passes can rename it.
#include "compiler/frontend/program.hpp"

namespace reprise::compiler {
namespace {

// In a call's arguments, Clang replaces a constant sampler by its initialiser, so the name is found by its token.
void addSamplerArguments(const Program& program, std::vector<NameReference>& found) {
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
  for (const NameReference& reference : found) known.insert(reference.span.begin);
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

// The arguments of attributes and the type in __builtin_astype. The AST keeps their values but not their names.
std::vector<Span> unrecordedSpans(const SourceText& source) {
  std::vector<Span> spans;
  const auto inside = [&](const Token& open) { return Span{open.span.end, source.closing(open).span.begin}; };
  const auto after = [&](const Token& token) -> const Token& {
    return source.tokenFrom(source.closing(token).span.end);
  };
  for (const Token& token : source.tokens()) {
    const bool isAttribute = token.text == "__attribute__" || token.text == "__attribute";
    if (!isAttribute && token.text != "__builtin_astype" && token.text != "_Alignas") continue;
    const Token& open = after(token);
    if (open.text != "(") continue;
    if (!isAttribute) {
      spans.push_back(inside(open));
      continue;
    }
    const Span list = inside(source.tokenFrom(open.span.end));
    for (const Token* part = &source.tokenFrom(list.begin); part->span.begin < list.end; part = &after(*part)) {
      if (part->text == "(") spans.push_back(inside(*part));
    }
  }
  return spans;
}

bool isInScope(const Program& program, const clang::NamedDecl* named, unsigned offset) {
  const SourceText& source = program.source();
  const unsigned declared = source.span(named->getLocation()).begin;
  if (declared >= offset) return false;
  if (!llvm::isa<clang::ParmVarDecl>(named) && named->isDefinedOutsideFunctionOrMethod()) return true;
  const Span function = program.topLevelAt(declared);
  if (offset >= function.end) return false;
  // A scope around the declaration must not end before the use.
  return llvm::none_of(program.statementsOf(program.functionAt(declared)), [&](const clang::Stmt* scope) {
    if (!llvm::isa<clang::CompoundStmt, clang::ForStmt, clang::BlockExpr>(scope)) return false;
    const Span span = source.span(scope);
    return span.begin <= declared && declared < span.end && span.end <= offset;
  });
}

// Resolves the names in unrecordedSpans() by C's scope rules.
void addUnrecordedNames(const Program& program, std::vector<NameReference>& found) {
  const SourceText& source = program.source();
  const std::vector<Span> spans = unrecordedSpans(source);
  if (spans.empty()) return;
  llvm::DenseSet<unsigned> known;
  for (const NameReference& reference : found) known.insert(reference.span.begin);
  llvm::StringMap<std::vector<const clang::NamedDecl*>> declarations;
  for (const auto* named : program.all<clang::NamedDecl>()) {
    if (named->getIdentifier() != nullptr && source.contains(named->getLocation()) &&
        llvm::isa<clang::TypeDecl, clang::VarDecl, clang::EnumConstantDecl>(named)) {
      declarations[named->getName()].push_back(named);
    }
  }
  for (const Span span : spans) {
    for (const Token& token : source.tokens(span)) {
      const std::string_view before = source.tokenBefore(token.span.begin).text;
      if (before == "." || before == "->" || !known.insert(token.span.begin).second) continue;
      const bool isTag = before == "struct" || before == "union" || before == "enum";
      const std::vector<const clang::NamedDecl*> candidates = declarations.lookup(token.text);
      for (const clang::NamedDecl* named : llvm::reverse(candidates)) {
        if (llvm::isa<clang::TagDecl>(named) != isTag || !isInScope(program, named, token.span.begin)) continue;
        found.push_back({llvm::cast<clang::NamedDecl>(named->getCanonicalDecl()), token.span});
        break;
      }
    }
  }
}

}  // namespace

std::vector<NameReference> Program::nameReferences() const {
  std::vector<NameReference> found;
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
  addUnrecordedNames(*this, found);
  return found;
}

}  // namespace reprise::compiler
