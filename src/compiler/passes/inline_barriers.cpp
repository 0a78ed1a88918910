// Clones each cooperative entry, inlines every call that reaches a barrier into the clone, and gives all its variables
// unique names. regions.cpp then splits the clone at its barriers.
#include <fmt/format.h>

#include "compiler/analysis/calls.hpp"
#include "compiler/analysis/divergence.hpp"
#include "compiler/analysis/statements.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/entry_source.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

// Bounds the text, which can double at each level of calls.
constexpr unsigned kMaxInlinedCalls = 48;

class BarrierInliner {
 public:
  BarrierInliner(const Program& program, const MayRun& barriers) : program_(program), barriers_(barriers) {}

  // Empty if the entry has a barrier in a place that this does not handle.
  std::string inlineEntry(const clang::FunctionDecl* entry, std::size_t index) {
    const std::string body = copyBody(entry, 0);
    if (refused_) return "";
    return fmt::format("void {}(private const {}* {}) {{ {} }}\n", inlinedName(index), argumentStructName(index),
                       kArgumentsParameter.data(), body);
  }

 private:
  static std::string nameIn(unsigned copy, const clang::VarDecl* variable) {
    return copy == 0 ? variable->getNameAsString() : fmt::format("__rp_v{}_{}", copy, variable->getID());
  }

  [[nodiscard]] bool holdsBarrier(const clang::CallExpr* call) const {
    const clang::FunctionDecl* callee = calledDefinition(call);
    return callee != nullptr && barriers_(callee->getBody());
  }

  // The statement that always makes this call exactly once, before it does anything else; or null.
  [[nodiscard]] const clang::Stmt* statementOf(const clang::Stmt* node) const {
    const clang::Stmt* parent = program_.parent(node);
    if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(parent)) {
      if ((binary->isLogicalOp() || binary->isCommaOp()) && node != binary->getLHS()) return nullptr;
    }
    if (llvm::isa<clang::AbstractConditionalOperator, clang::UnaryExprOrTypeTraitExpr, clang::StmtExpr>(parent)) {
      return nullptr;
    }
    const auto* branch = llvm::dyn_cast<clang::IfStmt>(parent);
    const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(parent);
    if (declaration != nullptr && !declaration->isSingleDecl()) return nullptr;
    if (llvm::isa<clang::Expr, clang::ReturnStmt>(parent) || declaration || (branch && node == branch->getCond())) {
      return statementOf(parent);
    }
    return isFullStatement(program_, node) ? node : nullptr;
  }

  // Replaces the call by its result variable, and returns the inlined body, which must run before it.
  std::string expand(SourceText& text, const clang::CallExpr* call) {
    const clang::FunctionDecl* callee = calledDefinition(call);
    const unsigned copy = ++copies_;
    const bool hasResult = !callee->getReturnType()->isVoidType();
    const std::string result = fmt::format("__rp_result{}", copy);
    std::string statements = hasResult ? declare(program_, valueType(callee->getReturnType()), result) + "; {" : "{";
    for (const auto& [parameter, argument] : llvm::zip(callee->parameters(), call->arguments())) {
      statements +=
          fmt::format(" {} = {};", declare(program_, valueType(parameter->getType()), nameIn(copy, parameter)),
                      text.text(argument));
    }
    text.replace(text.span(call), hasResult ? result : "(void)0");
    return statements + copyBody(callee, copy) + "} ";
  }

  void redeclare(SourceText& text, const clang::DeclStmt* statement, unsigned copy) {
    std::string plain;
    for (const clang::Decl* declaration : statement->decls()) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
      refused_ |= variable == nullptr || !variable->hasLocalStorage() || variable->hasAttrs();
      if (refused_) return;
      text.replace(text.span(variable->getLocation()), nameIn(copy, variable));
      plain += declare(program_, valueType(variable->getType()), nameIn(copy, variable));
      plain += variable->hasInit() ? " = " + text.text(variable->getInit()) + "; " : "; ";
    }
    // Variables are assigned again after a barrier, so none stays const.
    if (statement->isSingleDecl() || isFullStatement(program_, statement)) text.replace(text.span(statement), plain);
  }

  std::string copyBody(const clang::FunctionDecl* function, unsigned copy) {
    refused_ |= copy > kMaxInlinedCalls;
    SourceText text = program_.source();
    llvm::DenseMap<const clang::Stmt*, std::string> preludes;
    llvm::DenseSet<const clang::Stmt*> leftByReturn;
    const std::string returned = fmt::format("__rp_returned{}", copy);
    for (const clang::Stmt* statement : program_.statementsOf(function)) {
      refused_ |= llvm::isa<clang::LabelStmt, clang::PredefinedExpr>(statement);
      if (refused_) return "";
      if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(statement)) {
        const auto* variable = llvm::dyn_cast<clang::VarDecl>(use->getDecl());
        if (variable != nullptr && variable->hasLocalStorage()) text.replace(text.span(use), nameIn(copy, variable));
      } else if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement); call && holdsBarrier(call)) {
        const clang::Stmt* owner = statementOf(call);
        refused_ |= owner == nullptr;
        preludes[owner] += expand(text, call);
      } else if (const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(statement)) {
        redeclare(text, declaration, copy);
      } else if (const auto* exit = llvm::dyn_cast<clang::ReturnStmt>(statement)) {
        const clang::Expr* value = exit->getRetValue();
        const bool stores = value != nullptr && !function->getReturnType()->isVoidType();
        const std::vector<const clang::Stmt*> around = breakablesAround(exit);
        leftByReturn.insert(around.begin(), around.end());
        text.replace(statementSpan(text, exit),
                     fmt::format("{{ {}{}; {}break; }}", stores ? fmt::format("__rp_result{} = ", copy) : "",
                                 value != nullptr ? "(" + text.text(value) + ")" : "",
                                 around.empty() ? "" : returned + " = 1; "));
      } else if (leftByReturn.contains(statement)) {
        breakAfter(text, statement, returned);
      }
      if (const auto prelude = preludes.find(statement); prelude != preludes.end()) {
        const bool declares = llvm::isa<clang::DeclStmt>(statement);
        text.wrap(statementSpan(text, statement), (declares ? "" : "{ ") + prelude->second, declares ? "" : " }");
      }
    }
    return fmt::format(" {}do {} while (0); ", leftByReturn.empty() ? "" : "int " + returned + " = 0; ",
                       text.text(function->getBody()));
  }

  // A return becomes a break out of each of these in turn, since the divergence analysis cannot follow a goto.
  [[nodiscard]] std::vector<const clang::Stmt*> breakablesAround(const clang::Stmt* statement) const {
    std::vector<const clang::Stmt*> found;
    for (; statement != nullptr; statement = program_.parent(statement)) {
      if (llvm::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::SwitchStmt>(statement))
        found.push_back(statement);
    }
    return found;
  }

  void breakAfter(SourceText& text, const clang::Stmt* loop, const std::string& condition) {
    // No brace may come between a loop and its unroll hint.
    const bool hinted = llvm::isa<clang::AttributedStmt>(program_.parent(loop));
    refused_ |= hinted && !llvm::isa<clang::CompoundStmt>(program_.parent(program_.parent(loop)));
    text.wrap(statementSpan(text, loop), hinted ? "" : "{ ", " if (" + condition + ") break;" + (hinted ? "" : " }"));
  }

  const Program& program_;
  const MayRun& barriers_;
  unsigned copies_ = 0;
  bool refused_ = false;
};

}  // namespace

void inlineBarrierCalls(Program& program, Lowering& lowering) {
  // The clone is appended to the text, where other floating-point pragmas would apply.
  const auto setsArithmetic = [](const Token& token) {
    const llvm::StringRef text = token.text;
    return token.isDirective() && (text.contains("FP_CONTRACT") || text.contains("clang fp"));
  };
  if (!lowering.target.triple.empty() || llvm::any_of(program.source().tokens(), setsArithmetic)) {
    return;
  }
  const MayRun barriers(program, [&](const clang::Stmt* statement) { return isBarrierCall(program, statement); });
  std::string functions;
  for (const auto& [index, entry] : llvm::enumerate(lowering.module.entries)) {
    if (!entry.cooperative || !entry.isolation.empty()) continue;
    functions += BarrierInliner(program, barriers).inlineEntry(program.function(entryName(index)), index);
  }
  program.source().append(functions);
}

}  // namespace reprise::compiler
