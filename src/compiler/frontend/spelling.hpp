// Types and declarations as OpenCL C.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

// `name` may be empty, or a declarator such as "f(int x)". A generic pointee is left unqualified.
std::string declare(const Program& program, clang::QualType type, const std::string& name = "");

// Without the qualifiers and the address space of the object itself: the type of a copy.
clang::QualType valueType(clang::QualType type);

// The pointer's type, with its pointee in another address space.
clang::QualType pointerInto(const Program& program, clang::QualType pointer, clang::LangAS space);

// With its alignment, its initialiser as edited so far, and a semicolon.
std::string defineVariable(const Program& program, const clang::VarDecl* variable, const std::string& name);

// Splits a declaration into one for each name, if `rewrite` has a replacement for any of them. No struct, union or
// enum may be defined in it.
using DeclarationRewrite = std::function<std::optional<std::string>(const clang::Decl*)>;
void rewriteDeclaration(Program& program, Span span, llvm::ArrayRef<const clang::Decl*> declarations,
                        const DeclarationRewrite& rewrite);
void rewriteDeclaration(Program& program, const clang::DeclStmt* statement, const DeclarationRewrite& rewrite);

// Renames the callee, and puts `first` before the call's arguments if it is not empty.
void redirectCall(Program& program, const clang::CallExpr* call, const std::string& name, const std::string& first);
void prependArguments(Program& program, const clang::CallExpr* call, const std::string& first);

}  // namespace reprise::compiler
