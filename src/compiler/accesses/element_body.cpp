// Only indices, elements and the loop's header change, so every other expression is compiled as it was. Whatever else
// is computed from ids must serve only those, and is left out.
#include "compiler/accesses/element_body.hpp"

#include <clang/AST/Attr.h>
#include <fmt/format.h>

#include "compiler/analysis/memory_use.hpp"
#include "compiler/analysis/statements.hpp"

namespace reprise::compiler {
namespace {

constexpr const char* kDependsOnIds = "it uses an id or a size other than as its index";

bool containsAny(const clang::Stmt* code, llvm::function_ref<bool(const clang::Stmt*)> matches) {
  bool found = false;
  forEachStatement(code, [&](const clang::Stmt* statement) { found = found || matches(statement); });
  return found;
}

// Whether it does nothing but set variables, and always ends.
bool onlySetsVariables(const clang::Stmt* code) {
  return !containsAny(code, [](const clang::Stmt* statement) {
    if (const clang::Expr* object = assignedObject(statement)) return variableHolding(object) == nullptr;
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) {
      return calledDefinition(call) != nullptr || !call->getDirectCallee()->hasAttr<clang::ConstAttr>();
    }
    return !llvm::isa<clang::Expr, clang::IfStmt, clang::CompoundStmt, clang::DeclStmt, clang::NullStmt>(statement);
  });
}

// Whether a `break` in `code` leaves the loop around it.
bool breaksOut(const clang::Stmt* code) {
  if (code == nullptr || loopParts(code) || llvm::isa<clang::SwitchStmt>(code)) return false;
  return llvm::isa<clang::BreakStmt>(code) || llvm::any_of(code->children(), breaksOut);
}

std::string nameOfType(IntegerType type) {
  static const std::map<int, std::string> kNames = {{8, "char"}, {16, "short"}, {32, "int"}, {64, "long"}};
  return (type.isSigned ? "" : "u") + kNames.at(type.bits);
}

class BodyCopier {
 public:
  BodyCopier(const Program& program, SourceText unedited, const clang::FunctionDecl* kernel, const Trace& trace,
             const Coverage& coverage, const Operands& operands)
      : program_(program),
        copy_(std::move(unedited)),
        body_(llvm::cast<clang::CompoundStmt>(kernel->getBody())),
        use_(body_),
        trace_(trace),
        coverage_(coverage),
        operands_(operands) {}

  ElementBody run() {
    if (use_.hasJumps) return {"it has a goto", ""};
    if (const char* obstacle = coverage_.loop != nullptr ? obstacleInLoop() : nullptr) return {obstacle, ""};
    for (const clang::Stmt* statement : body_->body()) {
      while (const auto* attributed = llvm::dyn_cast<clang::AttributedStmt>(statement))
        statement = attributed->getSubStmt();
      if (!(statement == coverage_.loop ? copyLoop() : copyTopLevel(statement))) return {kDependsOnIds, ""};
    }
    return {"", copy_.locatedText(copy_.span(body_))};
  }

 private:
  [[nodiscard]] const Increment& increment() const {
    return trace_.loops.find(coverage_.loop)->second.syntax.increment;
  }

  [[nodiscard]] const char* obstacleInLoop() const {
    const LoopParts loop = *loopParts(coverage_.loop);
    if (breaksOut(loop.body) || containsAny(loop.body, [](const auto* s) { return llvm::isa<clang::ReturnStmt>(s); })) {
      return "it may leave its loop early";
    }
    const VariableUse inner(loop.body);
    const auto outlives = [&](const clang::VarDecl* variable) {
      return !inner.declared.contains(variable) && variable != coverage_.variable && variable->hasLocalStorage() &&
             !variable->getType().isConstant(program_.context());
    };
    // A compound literal is a variable without a name.
    const auto isOuterLiteral = [&](const clang::Stmt* statement) {
      const auto* literal = llvm::dyn_cast<clang::CompoundLiteralExpr>(statement);
      if (literal == nullptr || copy_.span(loop.body).contains(copy_.span(literal))) return false;
      const auto* user = llvm::dyn_cast_or_null<clang::CastExpr>(program_.parent(literal));
      return literal->isGLValue() && (user == nullptr || user->getCastKind() != clang::CK_LValueToRValue);
    };
    const bool carries = llvm::any_of(llvm::make_first_range(inner.changes), outlives) ||
                         llvm::any_of(use_.addressTaken, outlives) || containsAny(body_, isOuterLiteral) ||
                         (loop.next != nullptr && loop.next->IgnoreParens() != increment().whole);
    return carries ? "it carries a value from one element to the next" : nullptr;
  }

  // The index with its conversions, if the code is the global id.
  [[nodiscard]] std::optional<std::string> asIndex(const clang::Stmt* code) const {
    const auto* expression = llvm::dyn_cast<clang::Expr>(code);
    if (coverage_.loop != nullptr || expression == nullptr || expression->isGLValue()) return std::nullopt;
    const Symbol* symbol = trace_.integers.lookup(expression);
    std::string casts;
    for (; symbol != nullptr && symbol->operation == TermOperation::Convert; symbol = symbol->operands[0]) {
      casts += "(" + nameOfType(symbol->type) + ")";
    }
    if (symbol == nullptr || !coverage_.isIndex(symbol) || expression->HasSideEffects(program_.context()))
      return std::nullopt;
    return "(" + casts + kIndexParameter + ")";
  }

  [[nodiscard]] bool namesId(const clang::Stmt* statement) const {
    const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(statement);
    return use != nullptr ? leftOut_.contains(use->getDecl()) : asksForIds(program_, statement);
  }

  // Whether its copy would still need an id, or a variable that is left out.
  [[nodiscard]] bool dependsOnIds(const clang::Stmt* code) const {
    if (code == nullptr || code == replacedIncrement_ || operands_.elements.contains(code) || asIndex(code))
      return false;
    return namesId(code) ||
           llvm::any_of(code->children(), [&](const clang::Stmt* child) { return dependsOnIds(child); });
  }

  void rewrite(const clang::Stmt* code) {
    if (code == nullptr || code == replacedIncrement_) return;
    if (const auto element = operands_.elements.find(code); element != operands_.elements.end()) {
      std::string text = fmt::format("{}->value_{}", kElementsParameter, element->second);
      if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(code)) {
        // The member of an unnamed struct follows in the text.
        if (member->getMemberDecl()->getName().empty())
          return copy_.replace(copy_.span(member->getBase()), "(&" + text + ")");
        text += "." + member->getMemberDecl()->getNameAsString();
      }
      return copy_.replace(copy_.span(code), "(" + text + ")");
    }
    if (const std::optional<std::string> index = asIndex(code)) {
      if (containsAny(code, [&](const clang::Stmt* inner) { return namesId(inner); }))
        copy_.replace(copy_.span(code), *index);
      return;
    }
    for (const clang::Stmt* child : code->children()) rewrite(child);
    if (const auto writer = operands_.writers.find(code); writer != operands_.writers.end()) {
      copy_.wrap(copy_.span(code), fmt::format("({}->written_{} = true, ", kElementsParameter, writer->second), ")");
    }
  }

  // Notes that what `code` sets has no value in the copy. Returns false if it does more than that.
  bool leaveOut(const clang::Stmt* code) {
    for (const auto& change : VariableUse(code).changes) {
      if (use_.addressTaken.contains(change.first)) return false;
      leftOut_.insert(change.first);
    }
    return onlySetsVariables(code);
  }

  bool copyDeclaration(const clang::VarDecl* variable) {
    if (!dependsOnIds(variable->getInit())) {
      rewrite(variable->getInit());
      return true;
    }
    leftOut_.insert(variable);
    copy_.replace(copy_.span(variable->getInit()), " 0");
    return variable->getType()->isScalarType() && !use_.addressTaken.contains(variable) &&
           leaveOut(variable->getInit());
  }

  bool copyTopLevel(const clang::Stmt* statement) {
    if (const auto* list = llvm::dyn_cast_or_null<clang::DeclStmt>(statement)) {
      return llvm::all_of(list->decls(), [&](const clang::Decl* declaration) {
        const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
        return variable == nullptr || copyDeclaration(variable);
      });
    }
    if (!dependsOnIds(statement)) {
      rewrite(statement);
      return true;
    }
    copy_.replace(statementSpan(copy_, statement), ";");
    return leaveOut(statement);
  }

  // It stays a loop, so that `continue` and a pragma before it keep their meaning.
  bool copyLoop() {
    const LoopParts loop = *loopParts(coverage_.loop);
    if (!copyTopLevel(loop.start)) return false;
    leftOut_.insert(increment().variable);
    leftOut_.erase(coverage_.variable);
    replacedIncrement_ = increment().whole;
    if (dependsOnIds(loop.body)) return false;
    rewrite(loop.body);
    copy_.replace(copy_.span(loop.test), fmt::format("{} && ({} = {}, true)", kOnceParameter,
                                                     coverage_.variable->getNameAsString(), kIndexParameter));
    copy_.replace(copy_.span(replacedIncrement_), fmt::format("{} = false", kOnceParameter));
    return true;
  }

  const Program& program_;
  SourceText copy_;
  const clang::CompoundStmt* body_;
  VariableUse use_;
  const Trace& trace_;
  const Coverage& coverage_;
  const Operands& operands_;
  llvm::DenseSet<const clang::Decl*> leftOut_;
  const clang::Stmt* replacedIncrement_ = nullptr;
};

}  // namespace

ElementBody copyForOneElement(const Program& program, const SourceText& unedited, const clang::FunctionDecl* kernel,
                              const Trace& trace, const Coverage& coverage, const Operands& operands) {
  return BodyCopier(program, unedited, kernel, trace, coverage, operands).run();
}

}  // namespace reprise::compiler
