// Moves types and static variables from functions to file scope. A lifted block needs the types around it, and a kernel
// that has become a plain function may not have `constant` variables.
#include <clang/AST/Attr.h>
#include <fmt/format.h>

#include <map>

#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

bool isLocal(const clang::Decl* declaration) { return declaration->getParentFunctionOrMethod(true) != nullptr; }

bool isStatic(const clang::VarDecl* variable) {
  if (!variable->isLocalVarDecl() || variable->hasExternalStorage()) return false;
  const auto* conversion = llvm::dyn_cast_or_null<clang::CastExpr>(variable->getInit());
  return variable->hasGlobalStorage() || (conversion && conversion->getCastKind() == clang::CK_IntToOCLSampler);
}

// The file-scope declarations that something moves out of, or whose variables are declared anew.
class HoistingScopes {
 public:
  explicit HoistingScopes(const Program& program) : program_(program) {
    for (const auto* literal : program.all<clang::BlockExpr>()) begins_.insert(beginOf(literal->getBeginLoc()));
    for (const auto* variable : program.all<clang::VarDecl>()) {
      if (isStatic(variable) || variable->getType().getAddressSpace() == clang::LangAS::opencl_local) {
        begins_.insert(beginOf(variable->getLocation()));
      }
    }
  }

  [[nodiscard]] bool hoists(const clang::Decl* declaration) const {
    return llvm::isa<clang::TypeDecl, clang::EnumConstantDecl>(declaration) && isLocal(declaration) &&
           program_.source().contains(declaration->getLocation()) &&
           begins_.contains(beginOf(declaration->getLocation()));
  }

 private:
  [[nodiscard]] unsigned beginOf(clang::SourceLocation location) const {
    return program_.topLevelAt(program_.source().span(location).begin).begin;
  }

  const Program& program_;
  llvm::DenseSet<unsigned> begins_;
};

// The offset makes it unique within a pass, and `kind` between passes.
std::string hoistedName(const Program& program, const clang::NamedDecl* declaration, char kind) {
  return fmt::format("__rp_{}{}_{}", kind, program.source().span(declaration->getCanonicalDecl()->getLocation()).begin,
                     declaration->getNameAsString());
}

void moveBeforeFunction(Program& program, Span from, const std::string& text) {
  program.source().insert(program.topLevelAt(from.begin).begin,
                          lineDirective(program.source().place(from.begin)) + text);
}

// An expression that can replace the use where the variable is out of scope: its constant value, or only its type in an
// unevaluated operand. Empty if there is none.
std::string substitute(const Program& program, const clang::DeclRefExpr* use, const clang::VarDecl* variable) {
  const clang::ASTContext& context = program.context();
  const clang::QualType type = variable->getType();
  if (use->isNonOdrUse() == clang::NOUR_Unevaluated) {
    return fmt::format("(*({})0)", declare(program, context.getPointerType(type)));
  }
  const clang::Stmt* user = program.parent(use);
  while (llvm::isa_and_present<clang::ParenExpr>(user)) user = program.parent(user);
  const auto* unary = llvm::dyn_cast_or_null<clang::UnaryOperator>(user);
  clang::Expr::EvalResult value;
  if ((unary && unary->getOpcode() == clang::UO_AddrOf) || !use->EvaluateAsRValue(value, context)) return "";
  if (value.Val.isFloat() && value.Val.getFloat().isFinite() && !type->isHalfType() &&
      !context.getLangOpts().SinglePrecisionConstants) {
    const bool single = type->isSpecificBuiltinType(clang::BuiltinType::Float);
    return fmt::format("({:a}{})", value.Val.getFloat().convertToDouble(), single ? "f" : "");
  }
  if (!value.Val.isInt()) return "";
  return fmt::format("(({}){}UL)", declare(program, valueType(type)),
                     value.Val.getInt().extend(128).trunc(64).getZExtValue());
}

// Names in directives are not renamed, so the value replaces the name in `#pragma unroll kFactor`.
void foldLoopHints(Program& program) {
  for (const auto* loop : program.all<clang::AttributedStmt>()) {
    for (const clang::Attr* attribute : loop->getAttrs()) {
      const auto* hint = llvm::dyn_cast<clang::LoopHintAttr>(attribute);
      const clang::Expr* value = hint != nullptr ? hint->getValue() : nullptr;
      if (value == nullptr || llvm::isa<clang::IntegerLiteral>(value->IgnoreParens())) continue;
      program.source().replace(program.source().span(value),
                               std::to_string(value->EvaluateKnownConstInt(program.context()).getExtValue()));
    }
  }
}

// With the attributes that follow its closing brace.
Span tagSpan(const SourceText& source, const clang::TagDecl* tag) {
  Span span = source.span(tag);
  while (source.tokenFrom(span.end).text.starts_with("__attribute")) {
    span.end = source.closing(source.tokenFrom(source.tokenFrom(span.end).span.end)).span.end;
  }
  return span;
}

void hoistTag(Program& program, const clang::TagDecl* tag) {
  SourceText& source = program.source();
  const std::string name = hoistedName(program, tag, 't');
  if (tag->getIdentifier() == nullptr) source.replace(source.span(tag->getBraceRange().getBegin()), " " + name + " {");
  const Span span = tagSpan(source, tag);
  moveBeforeFunction(program, span, source.text(span) + ";");
  source.replace(span, source.tokenFrom(span.end).text == ";" ? "" : tag->getKindName().str() + " " + name + " ");
}

}  // namespace

void foldOuterReferences(Program& program, Lowering& /*lowering*/) {
  SourceText& source = program.source();
  const HoistingScopes scopes(program);
  std::vector<Span> moving;
  for (const auto* literal : program.all<clang::BlockExpr>()) moving.push_back(source.span(literal));
  for (const auto* declaration : program.all<clang::Decl>()) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (variable ? isStatic(variable) : scopes.hoists(declaration)) moving.push_back(source.span(declaration));
  }
  for (const auto* use : program.all<clang::DeclRefExpr>()) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(use->getDecl());
    if (moving.empty() || variable == nullptr || !variable->isLocalVarDeclOrParm()) continue;
    const Span span = source.span(use);
    const Span declared = source.span(variable->getLocation());
    if (llvm::none_of(moving, [&](Span part) { return part.contains(span) && !part.contains(declared); })) continue;
    if (std::string text = substitute(program, use, variable); !text.empty()) source.replace(span, std::move(text));
  }
  foldLoopHints(program);
}

void hoistTypes(Program& program, Lowering& /*lowering*/) {
  SourceText& source = program.source();
  const HoistingScopes scopes(program);
  for (const auto& [declaration, span] : program.nameReferences()) {
    if (scopes.hoists(declaration)) source.replace(span, hoistedName(program, declaration, 't'));
  }

  std::map<unsigned, std::function<void()>> movesByEnd;
  for (const auto* tag : program.all<clang::TagDecl>()) {
    const bool declaredAlone = source.tokenFrom(source.span(tag).end).text == ";";
    if (scopes.hoists(tag) && !tag->getLexicalDeclContext()->isRecord() &&
        (tag->isThisDeclarationADefinition() || declaredAlone)) {
      movesByEnd[source.span(tag).end] = [&program, tag] { hoistTag(program, tag); };
    }
  }
  for (const auto* statement : program.all<clang::DeclStmt>()) {
    const auto isHoistedAlias = [&](const auto* d) { return llvm::isa<clang::TypedefDecl>(d) && scopes.hoists(d); };
    // A prototype moves since it must become static.
    if (llvm::none_of(statement->decls(), isHoistedAlias) &&
        !llvm::all_of(statement->decls(), llvm::IsaPred<clang::FunctionDecl>)) {
      continue;
    }
    const Span span = source.span(statement);
    movesByEnd[span.end] = [&program, &source, span] {
      moveBeforeFunction(program, span, source.text(span));
      source.replace(span, ";");
    };
  }
  for (const auto& [end, move] : movesByEnd) move();
}

void hoistStaticVariables(Program& program, Lowering& /*lowering*/) {
  SourceText& source = program.source();
  for (const auto& [declaration, span] : program.nameReferences()) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (variable != nullptr && isStatic(variable)) source.replace(span, hoistedName(program, variable, 'v'));
  }
  for (const auto* statement : program.all<clang::DeclStmt>()) {
    rewriteDeclaration(program, statement, [&](const clang::Decl* declaration) -> std::optional<std::string> {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
      if (variable == nullptr || !isStatic(variable)) return std::nullopt;
      const std::string name = hoistedName(program, variable, 'v');
      moveBeforeFunction(program, source.span(variable),
                         variable->getType()->isSamplerT()
                             ? fmt::format("constant sampler_t {} = {};", name, source.text(variable->getInit()))
                             : defineVariable(program, variable, name));
      return ";";
    });
  }
}

}  // namespace reprise::compiler
