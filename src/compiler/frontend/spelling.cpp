#include "compiler/frontend/spelling.hpp"

#include <clang/AST/Attr.h>

namespace reprise::compiler {
namespace {

// The result of a vector operator has lost the name of its type.
clang::QualType withVectorName(const Program& program, clang::QualType type) {
  if (!llvm::isa<clang::ExtVectorType>(type.getTypePtr())) return type;
  const clang::ASTContext& context = program.context();
  for (const clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
    const auto* alias = llvm::dyn_cast<clang::TypedefDecl>(declaration);
    if (alias != nullptr && context.hasSameUnqualifiedType(alias->getUnderlyingType(), type)) {
      return context.getQualifiedType(context.getTypedefType(alias), type.getQualifiers());
    }
  }
  return type;
}

std::string redeclare(const Program& program, const clang::Decl* declaration) {
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration)) {
    return defineVariable(program, variable, variable->getNameAsString());
  }
  if (const auto* alias = llvm::dyn_cast<clang::TypedefDecl>(declaration)) {
    return "typedef " + declare(program, alias->getUnderlyingType(), alias->getNameAsString()) + ";";
  }
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) {
    return declare(program, function->getType(), function->getNameAsString()) + ";";
  }
  return "";
}

}  // namespace

std::string declare(const Program& program, clang::QualType type, const std::string& name) {
  while (llvm::isa<clang::TypeOfExprType, clang::TypeOfType, clang::AutoType>(type.getTypePtr())) {
    type = type.getSingleStepDesugaredType(program.context());
  }
  std::string text;
  llvm::raw_string_ostream stream(text);
  withVectorName(program, type).print(stream, program.context().getPrintingPolicy(), name);
  constexpr std::string_view kGeneric = "__generic";
  for (auto at = text.find(kGeneric); at != std::string::npos; at = text.find(kGeneric, at)) {
    const auto end = at + kGeneric.size();
    const bool inName = (at > 0 && clang::isAsciiIdentifierContinue(text[at - 1])) ||
                        (end < text.size() && clang::isAsciiIdentifierContinue(text[end]));
    if (inName) {
      at = end;
    } else {
      text.erase(at, kGeneric.size());
    }
  }
  return llvm::StringRef(text).ltrim().str();
}

clang::QualType valueType(clang::QualType type) { return type.getUnqualifiedType(); }

clang::QualType pointerInto(const Program& program, clang::QualType pointer, clang::LangAS space) {
  const clang::ASTContext& context = program.context();
  clang::Qualifiers qualifiers;
  const clang::QualType pointee = context.getUnqualifiedArrayType(pointer->getPointeeType(), qualifiers);
  qualifiers.setAddressSpace(space);
  return context.getPointerType(context.getQualifiedType(pointee, qualifiers));
}

std::string defineVariable(const Program& program, const clang::VarDecl* variable, const std::string& name) {
  std::string text = declare(program, variable->getType(), name);
  if (variable->hasAttr<clang::AlignedAttr>()) {
    text += " __attribute__((aligned(" + std::to_string(program.context().getDeclAlign(variable).getQuantity()) + ")))";
  }
  if (variable->hasInit()) text += " = " + program.source().text(variable->getInit());
  return text + ";";
}

void rewriteDeclaration(Program& program, Span span, llvm::ArrayRef<const clang::Decl*> declarations,
                        const DeclarationRewrite& rewrite) {
  std::vector<std::optional<std::string>> replacements;
  for (const clang::Decl* declaration : declarations) replacements.push_back(rewrite(declaration));
  if (llvm::count(replacements, std::nullopt) == std::ssize(replacements)) return;
  std::string text;
  for (const auto& [declaration, replacement] : llvm::zip(declarations, replacements)) {
    text += replacement ? *replacement : redeclare(program, declaration);
  }
  program.source().replace(span, text);
}

void rewriteDeclaration(Program& program, const clang::DeclStmt* statement, const DeclarationRewrite& rewrite) {
  const std::vector<const clang::Decl*> declarations(statement->decl_begin(), statement->decl_end());
  rewriteDeclaration(program, program.source().span(statement), declarations, rewrite);
}

void prependArguments(Program& program, const clang::CallExpr* call, const std::string& first) {
  if (first.empty()) return;
  SourceText& source = program.source();
  source.replace(source.tokenFrom(source.span(call->getCallee()).end).span,
                 "(" + first + (call->getNumArgs() > 0 ? ", " : ""));
}

void redirectCall(Program& program, const clang::CallExpr* call, const std::string& name, const std::string& first) {
  program.source().replace(program.source().span(call->getCallee()), name);
  prependArguments(program, call, first);
}

}  // namespace reprise::compiler
