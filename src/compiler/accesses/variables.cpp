#include "compiler/accesses/variables.hpp"

#include "compiler/analysis/memory_use.hpp"

namespace reprise::compiler {
namespace {

// What `&` or the decay of an array gives the address of.
const clang::Expr* addressedObject(const clang::Stmt* statement) {
  const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(statement);
  if (unary != nullptr && unary->getOpcode() == clang::UO_AddrOf) return unary->getSubExpr();
  const auto* cast = llvm::dyn_cast<clang::CastExpr>(statement);
  return cast != nullptr && cast->getCastKind() == clang::CK_ArrayToPointerDecay ? cast->getSubExpr() : nullptr;
}

bool hasNestedCase(const clang::SwitchStmt* choice) {
  llvm::DenseSet<const clang::Stmt*> direct;
  if (const auto* block = llvm::dyn_cast<clang::CompoundStmt>(choice->getBody())) {
    for (const clang::Stmt* statement : block->body()) {
      while (const auto* label = llvm::dyn_cast<clang::SwitchCase>(statement)) {
        direct.insert(label);
        statement = label->getSubStmt();
      }
    }
  }
  for (const auto* label = choice->getSwitchCaseList(); label != nullptr; label = label->getNextSwitchCase()) {
    if (!direct.contains(label)) return true;
  }
  return false;
}

// Whether `change` is the last statement of a `while` loop's body, or among the comma operands that end a `for` loop's.
bool endsIteration(const LoopParts& loop, const clang::Expr* change) {
  if (loop.next == nullptr) {
    const auto* block = llvm::dyn_cast<clang::CompoundStmt>(loop.body);
    return block != nullptr && block->body_back() == change;
  }
  const clang::Expr* rest = loop.next->IgnoreParens();
  for (const auto* list = llvm::dyn_cast<clang::BinaryOperator>(rest); list != nullptr && list->isCommaOp();
       list = llvm::dyn_cast<clang::BinaryOperator>(rest)) {
    if (list->getRHS()->IgnoreParens() == change) return true;
    rest = list->getLHS()->IgnoreParens();
  }
  return rest == change;
}

}  // namespace

const clang::VarDecl* namedVariable(const clang::Expr* expression) {
  const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(expression->IgnoreParenImpCasts());
  return use != nullptr ? llvm::dyn_cast<clang::VarDecl>(use->getDecl()) : nullptr;
}

VariableUse::VariableUse(const clang::Stmt* code) {
  forEachStatement(code, [&](const clang::Stmt* statement) {
    if (const clang::Expr* object = assignedObject(statement)) {
      if (const auto* variable = variableHolding(object))
        changes[variable].push_back(llvm::cast<clang::Expr>(statement));
    } else if (const clang::Expr* addressed = addressedObject(statement)) {
      if (const auto* variable = variableHolding(addressed)) addressTaken.insert(variable);
    } else if (const auto* list = llvm::dyn_cast<clang::DeclStmt>(statement)) {
      for (const clang::Decl* declaration : list->decls()) {
        if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration)) declared.insert(variable);
      }
    }
    const auto* choice = llvm::dyn_cast<clang::SwitchStmt>(statement);
    hasJumps |= llvm::isa<clang::LabelStmt>(statement) || (choice != nullptr && hasNestedCase(choice));
  });
}

std::optional<Increment> incrementIn(const clang::Stmt* statement) {
  const clang::Expr* object = assignedObject(statement);
  const clang::VarDecl* variable = object != nullptr ? namedVariable(object) : nullptr;
  if (variable == nullptr || !variable->getType()->isIntegerType() || variable->getType()->isBooleanType()) {
    return std::nullopt;
  }
  if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(statement)) {
    return Increment{unary, variable, nullptr, unary->isDecrementOp()};
  }
  const auto* assignment = llvm::cast<clang::BinaryOperator>(statement);
  const clang::BinaryOperator* sum = assignment;
  if (assignment->getOpcode() == clang::BO_Assign) {
    sum = llvm::dyn_cast<clang::BinaryOperator>(assignment->getRHS()->IgnoreParenImpCasts());
    if (sum == nullptr || !sum->isAdditiveOp() || namedVariable(sum->getLHS()) != variable) return std::nullopt;
  }
  const bool down = sum->getOpcode() == clang::BO_Sub || sum->getOpcode() == clang::BO_SubAssign;
  const bool up = sum->getOpcode() == clang::BO_Add || sum->getOpcode() == clang::BO_AddAssign;
  if (!(up || down) || !sum->getRHS()->getType()->isIntegerType()) return std::nullopt;
  return Increment{assignment, variable, sum->getRHS(), down};
}

std::optional<LoopParts> loopParts(const clang::Stmt* statement) {
  if (const auto* loop = llvm::dyn_cast<clang::ForStmt>(statement)) {
    return LoopParts{loop->getInit(), loop->getCond(), loop->getBody(), loop->getInc()};
  }
  if (const auto* loop = llvm::dyn_cast<clang::WhileStmt>(statement)) {
    return LoopParts{nullptr, loop->getCond(), loop->getBody(), nullptr};
  }
  if (const auto* loop = llvm::dyn_cast<clang::DoStmt>(statement)) {
    return LoopParts{nullptr, loop->getCond(), loop->getBody(), nullptr};
  }
  return std::nullopt;
}

std::optional<CountedLoop> countedLoop(const clang::Stmt* loop, const clang::ASTContext& context) {
  const LoopParts parts = *loopParts(loop);
  if (parts.test == nullptr || llvm::isa<clang::DoStmt>(loop) || parts.test->HasSideEffects(context))
    return std::nullopt;
  const auto* test = llvm::dyn_cast<clang::BinaryOperator>(parts.test->IgnoreParens());
  if (test == nullptr || !test->isRelationalOp() || !test->getLHS()->getType()->isIntegerType()) return std::nullopt;

  const VariableUse inBody(parts.body);
  const VariableUse inNext(parts.next);
  for (const bool counterFirst : {true, false}) {
    const clang::VarDecl* counter = namedVariable(counterFirst ? test->getLHS() : test->getRHS());
    auto changes = inBody.changes.lookup(counter);
    changes.append(inNext.changes.lookup(counter));
    if (changes.size() != 1 || !endsIteration(parts, changes.front())) continue;
    const std::optional<Increment> increment = incrementIn(changes.front());
    const bool isLess = test->getOpcode() == clang::BO_LT || test->getOpcode() == clang::BO_LE;
    if (!increment || increment->down == (isLess == counterFirst)) continue;
    if (increment->step != nullptr && increment->step->HasSideEffects(context)) continue;
    return CountedLoop{*increment, counterFirst ? test->getRHS() : test->getLHS(),
                       test->getOpcode() == clang::BO_LE || test->getOpcode() == clang::BO_GE};
  }
  return std::nullopt;
}

}  // namespace reprise::compiler
