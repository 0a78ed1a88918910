#include "compiler/analysis/trip_count.hpp"

#include <clang/AST/ASTContext.h>

#include "compiler/analysis/calls.hpp"

namespace reprise::compiler {
namespace {

constexpr std::uint32_t kSmall = 32;
// Counters stay below this, so that no arithmetic here or in the program overflows.
constexpr std::int64_t kLargestCounter = 1 << 30;

std::optional<std::int64_t> constantOf(const clang::Expr* value, const clang::ASTContext& context) {
  clang::Expr::EvalResult result;
  if (value == nullptr || !value->EvaluateAsInt(result, context)) return std::nullopt;
  const std::optional<std::int64_t> number = result.Val.getInt().tryExtValue();
  return number >= 0 && number <= kLargestCounter ? number : std::nullopt;
}

const clang::VarDecl* variableOf(const clang::Expr* value) {
  const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(value->IgnoreParenImpCasts());
  return use != nullptr ? llvm::dyn_cast<clang::VarDecl>(use->getDecl()) : nullptr;
}

const clang::Expr* startOf(const clang::Stmt* initialiser, const clang::VarDecl* counter) {
  if (const auto* declaration = llvm::dyn_cast_or_null<clang::DeclStmt>(initialiser)) {
    return declaration->isSingleDecl() && declaration->getSingleDecl() == counter ? counter->getInit() : nullptr;
  }
  const auto* assignment = llvm::dyn_cast_or_null<clang::BinaryOperator>(initialiser);
  const bool sets =
      assignment && assignment->getOpcode() == clang::BO_Assign && variableOf(assignment->getLHS()) == counter;
  return sets ? assignment->getRHS() : nullptr;
}

bool isOnlyRead(const clang::Stmt* body, const clang::VarDecl* counter) {
  int otherUses = 0;
  forEachStatement(body, [&](const clang::Stmt* statement) {
    const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(statement);
    const auto* cast = llvm::dyn_cast<clang::CastExpr>(statement);
    if (use && use->getDecl() == counter) ++otherUses;
    if (cast && cast->getCastKind() == clang::CK_LValueToRValue && variableOf(cast->getSubExpr()) == counter)
      --otherUses;
  });
  return otherUses == 0;
}

std::optional<std::int64_t> advance(const clang::Expr* step, const clang::VarDecl* counter, std::int64_t value,
                                    const clang::ASTContext& context) {
  const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(step);
  if (unary && unary->isIncrementDecrementOp() && variableOf(unary->getSubExpr()) == counter) {
    return value + (unary->isIncrementOp() ? 1 : -1);
  }
  const auto* update = llvm::dyn_cast<clang::CompoundAssignOperator>(step);
  if (update == nullptr || variableOf(update->getLHS()) != counter) return std::nullopt;
  const std::int64_t amount = constantOf(update->getRHS(), context).value_or(0);
  if (amount == 0 || (update->isShiftAssignOp() && amount >= 32)) return std::nullopt;
  switch (update->getOpcode()) {
    case clang::BO_AddAssign:
      return value + amount;
    case clang::BO_SubAssign:
      return value - amount;
    case clang::BO_MulAssign:
      return value * amount;
    case clang::BO_DivAssign:
      return value / amount;
    case clang::BO_ShlAssign:
      return value << amount;
    case clang::BO_ShrAssign:
      return value >> amount;
    default:
      return std::nullopt;
  }
}

bool holds(clang::BinaryOperatorKind comparison, std::int64_t value, std::int64_t bound) {
  if (value == bound) return comparison == clang::BO_LE || comparison == clang::BO_GE || comparison == clang::BO_EQ;
  if (value < bound) return comparison == clang::BO_LE || comparison == clang::BO_LT || comparison == clang::BO_NE;
  return comparison == clang::BO_GE || comparison == clang::BO_GT || comparison == clang::BO_NE;
}

}  // namespace

std::optional<std::uint32_t> smallTripCount(const clang::Stmt* loop, const clang::ASTContext& context) {
  if (const auto* once = llvm::dyn_cast<clang::DoStmt>(loop); once && constantOf(once->getCond(), context) == 0)
    return 1;
  const auto* counted = llvm::dyn_cast<clang::ForStmt>(loop);
  const auto* test = counted != nullptr ? llvm::dyn_cast_or_null<clang::BinaryOperator>(counted->getCond()) : nullptr;
  if (test == nullptr || !test->isComparisonOp() || counted->getInc() == nullptr) return std::nullopt;
  const clang::VarDecl* counter = variableOf(test->getLHS());
  if (counter == nullptr || !counter->getType()->isIntegerType() || context.getTypeSize(counter->getType()) < 32 ||
      !isOnlyRead(counted->getBody(), counter)) {
    return std::nullopt;
  }
  const std::optional<std::int64_t> bound = constantOf(test->getRHS(), context);
  std::optional<std::int64_t> value = constantOf(startOf(counted->getInit(), counter), context);
  const std::int64_t least = test->getLHS()->getType()->isSignedIntegerType() ? -kLargestCounter : 0;
  for (std::uint32_t trips = 0; bound && value >= least && value <= kLargestCounter && trips <= kSmall; ++trips) {
    if (!holds(test->getOpcode(), *value, *bound)) return trips;
    value = advance(counted->getInc(), counter, *value, context);
  }
  return std::nullopt;
}

}  // namespace reprise::compiler
