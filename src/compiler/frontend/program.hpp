// One parse of a preprocessed program, indexed so that a pass is a plain loop.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/AST/TypeLoc.h>

#include <memory>
#include <string>
#include <vector>

#include "compiler/frontend/clang_instance.hpp"
#include "compiler/frontend/source_text.hpp"

namespace reprise::compiler {

// The AST nodes of the program's own text, block bodies included. Children come before their parents.
struct Index {
  std::vector<const clang::Stmt*> statements;
  std::vector<const clang::Decl*> declarations;
  std::vector<clang::TypeLoc> types;
  llvm::DenseMap<const clang::Stmt*, const clang::Stmt*> parents;
  llvm::DenseMap<const clang::Decl*, std::pair<std::size_t, std::size_t>> statementsOfFunction;  // First and count.
};

Index indexProgram(clang::ASTContext& context, const SourceText& source);

// A name where it is declared or used. Members and labels are left out.
struct NameReference {
  const clang::NamedDecl* declaration = nullptr;  // The canonical declaration.
  Span span;
};

class Program {
 public:
  // `prelude` declares what the text may use besides OpenCL C. Diagnostics are appended to `log`.
  Program(const std::string& text, const std::string& prelude, const Dialect& dialect, const CompileTarget& target,
          std::string& log);

  [[nodiscard]] clang::ASTContext& context() const { return context_; }
  [[nodiscard]] SourceText& source() { return source_; }
  [[nodiscard]] const SourceText& source() const { return source_; }

  // Every statement, expression or declaration of one class, innermost first.
  template <class Node>
  [[nodiscard]] std::vector<const Node*> all() const {
    std::vector<const Node*> found;
    const auto collect = [&](const auto& nodes) {
      for (const auto* node : nodes) {
        if (const auto* match = llvm::dyn_cast<Node>(node)) found.push_back(match);
      }
    };
    if constexpr (std::is_base_of_v<clang::Decl, Node>) {
      collect(index_.declarations);
    } else {
      collect(index_.statements);
    }
    return found;
  }
  [[nodiscard]] llvm::ArrayRef<const clang::Stmt*> statementsOf(const clang::FunctionDecl* function) const {
    const auto [first, count] = index_.statementsOfFunction.lookup(function);
    return llvm::ArrayRef(index_.statements).slice(first, count);
  }
  [[nodiscard]] const std::vector<clang::TypeLoc>& types() const { return index_.types; }
  [[nodiscard]] std::vector<NameReference> nameReferences() const;
  // Definitions, in order.
  [[nodiscard]] const std::vector<const clang::FunctionDecl*>& functions() const { return functions_; }
  [[nodiscard]] std::vector<const clang::FunctionDecl*> kernels() const;
  [[nodiscard]] const clang::FunctionDecl* function(llvm::StringRef name) const;

  // Null at the top. A local variable's initialiser belongs to its DeclStmt, and a block's body to its BlockExpr.
  [[nodiscard]] const clang::Stmt* parent(const clang::Stmt* statement) const {
    return index_.parents.lookup(statement);
  }
  // Null at file scope.
  [[nodiscard]] const clang::FunctionDecl* functionAt(unsigned offset) const;
  // The whole file-scope declaration around `offset`, with its attributes and its semicolon.
  [[nodiscard]] Span topLevelAt(unsigned offset) const;

  // The name of the called function if the program does not declare it; otherwise empty.
  [[nodiscard]] llvm::StringRef builtinName(const clang::CallExpr* call) const;

  // Whether the text uses a built-in function or type whose name matches. A call with an error in it is missing from
  // the AST, so after an error any word counts.
  [[nodiscard]] bool usesBuiltin(llvm::function_ref<bool(llvm::StringRef)> matches) const;

  // Prints file, line and caret, and fails the compilation after this pass.
  void error(clang::SourceLocation location, const std::string& message) const;
  [[nodiscard]] unsigned errorCount() const { return context_.getDiagnostics().getNumErrors(); }
  [[nodiscard]] bool failed() const { return context_.getDiagnostics().hasErrorOccurred(); }

 private:
  void findTopLevel();

  ClangInstance instance_;
  clang::ASTContext& context_;
  SourceText source_;
  Index index_;
  std::vector<const clang::FunctionDecl*> functions_;
  llvm::StringMap<const clang::FunctionDecl*> functionsByName_;
  std::vector<Span> topLevel_;
};

}  // namespace reprise::compiler
