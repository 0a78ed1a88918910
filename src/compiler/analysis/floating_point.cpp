#include "compiler/analysis/floating_point.hpp"

#include <llvm/ADT/StringSet.h>

#include "compiler/analysis/calls.hpp"

namespace reprise::compiler {
namespace {

bool isFloat(const clang::Expr* value) { return value->getType()->hasFloatingRepresentation(); }

// These built-ins only move, select or convert values.
bool onlyMovesFloats(llvm::StringRef name) {
  return name == "select" || name == "bitselect" || name.contains("shuffle") || name.contains("broadcast") ||
         name.starts_with("vload") || name.starts_with("convert_") || name.starts_with("atom");
}

}  // namespace

bool isFloatArithmetic(const Program& program, const clang::Stmt* statement) {
  if (const auto* assignment = llvm::dyn_cast<clang::CompoundAssignOperator>(statement)) {
    return assignment->getComputationResultType()->hasFloatingRepresentation();
  }
  if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(statement)) {
    return (binary->isAdditiveOp() || binary->isMultiplicativeOp()) && isFloat(binary);
  }
  if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(statement)) {
    return unary->isIncrementDecrementOp() && isFloat(unary);
  }
  const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
  return call != nullptr && isFloat(call) && call->getNumArgs() > 0 && calledDefinition(call) == nullptr &&
         !onlyMovesFloats(program.builtinName(call));
}

bool isInexactCall(const Program& program, const clang::CallExpr* call) {
  static const llvm::StringSet<> kBasic = {
      "ceil",  "clamp",     "copysign",  "fabs",   "fdim", "floor", "fma",    "fmax", "fmin",   "fmod",
      "fract", "frexp",     "ldexp",     "logb",   "mad",  "max",   "maxmag", "min",  "minmag", "modf",
      "nan",   "nextafter", "remainder", "remquo", "rint", "round", "sign",   "sqrt", "step",   "trunc"};
  return isFloatArithmetic(program, call) && !kBasic.contains(program.builtinName(call));
}

bool makesFloatOfInteger(const Program& program, const clang::Stmt* statement) {
  const auto varies = [&](const clang::Expr* value) {
    return value->getType()->hasIntegerRepresentation() && !value->isEvaluatable(program.context());
  };
  if (const auto* assignment = llvm::dyn_cast<clang::CompoundAssignOperator>(statement)) {
    return assignment->getComputationLHSType()->hasFloatingRepresentation() && varies(assignment->getLHS());
  }
  const auto* result = llvm::dyn_cast<clang::Expr>(statement);
  if (result == nullptr || !isFloat(result)) return false;
  if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(result)) return varies(cast->getSubExpr());
  const auto* call = llvm::dyn_cast<clang::CallExpr>(result);
  return call != nullptr && calledDefinition(call) == nullptr && !program.builtinName(call).starts_with("vload") &&
         llvm::any_of(call->arguments(), varies);
}

}  // namespace reprise::compiler
