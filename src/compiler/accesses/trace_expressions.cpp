// The values of expressions. An integer or a pointer always has a number, if only an unknown one.
#include <clang/AST/ExprCXX.h>

#include "compiler/accesses/tracer.hpp"

namespace reprise::compiler {
namespace {

std::optional<TermOperation> operationFor(clang::BinaryOperatorKind kind) {
  static const std::map<clang::BinaryOperatorKind, TermOperation> kOperations = {
      {clang::BO_Add, TermOperation::Add},       {clang::BO_Sub, TermOperation::Subtract},
      {clang::BO_Mul, TermOperation::Multiply},  {clang::BO_Div, TermOperation::Divide},
      {clang::BO_Rem, TermOperation::Remainder}, {clang::BO_And, TermOperation::And},
      {clang::BO_Or, TermOperation::Or},         {clang::BO_Xor, TermOperation::Xor},
      {clang::BO_Shl, TermOperation::ShiftLeft}, {clang::BO_Shr, TermOperation::ShiftRight}};
  const auto found = kOperations.find(kind);
  return found != kOperations.end() ? std::optional(found->second) : std::nullopt;
}

// The conversion of a pointer to an integer that `number` is, if it keeps every bit.
const clang::CastExpr* addressIn(const clang::Expr* number, const clang::ASTContext& context) {
  const auto* cast = llvm::dyn_cast<clang::CastExpr>(number->IgnoreParens());
  const bool isAddress = cast != nullptr && cast->getCastKind() == clang::CK_PointerToIntegral;
  return isAddress && context.getTypeSize(cast->getType()) == 64 ? cast : nullptr;
}

// Whether an address is only compared, subtracted from another, or asked for its alignment.
bool isOnlyInspected(const Program& program, const clang::Expr* address) {
  const clang::Stmt* user = program.parent(address);
  while (llvm::isa_and_present<clang::ParenExpr, clang::ImplicitCastExpr>(user)) user = program.parent(user);
  const auto* binary = llvm::dyn_cast_or_null<clang::BinaryOperator>(user);
  if (binary == nullptr) return false;
  const clang::ASTContext& context = program.context();
  if (binary->getOpcode() == clang::BO_Sub) {
    return addressIn(binary->getLHS(), context) != nullptr && addressIn(binary->getRHS(), context) != nullptr;
  }
  constexpr std::uint64_t kLargestAlignment = 4096;
  clang::Expr::EvalResult mask;
  return binary->isComparisonOp() ||
         ((binary->getOpcode() == clang::BO_And || binary->getOpcode() == clang::BO_Rem) &&
          binary->getRHS()->EvaluateAsInt(mask, context) && mask.Val.getInt().ule(kLargestAlignment));
}

}  // namespace

IntegerType integerTypeOf(const clang::ASTContext& context, clang::QualType type) {
  return {static_cast<std::uint8_t>(context.getTypeSize(type)), type->isSignedIntegerOrEnumerationType()};
}

bool Tracer::isInteger(clang::QualType type) const {
  return type->isIntegerType() && !type->isBitIntType() && context_.getTypeSize(type) <= 64;
}

Tracer::Value Tracer::anyValue(clang::QualType type) {
  if (type->isPointerType()) return {symbols_.any(), {{}, "it loads a pointer from memory"}, {}};
  return integer(isInteger(type) ? symbols_.any(integerTypeOf(context_, type)) : nullptr);
}

Tracer::Value Tracer::converted(const Value& value, clang::QualType type) {
  if (type->isPointerType()) return value.number != nullptr ? value : Value{symbols_.any(), value.targets, {}};
  if (!isInteger(type)) return {nullptr, {}, value.argument};
  if (value.number == nullptr || type->isBooleanType()) return anyValue(type);
  return integer(symbols_.convert(value.number, integerTypeOf(context_, type)));
}

Tracer::Value Tracer::evaluate(const clang::Expr* expression) {
  const clang::QualType type = expression->getType();
  Value value = converted(spend(1) ? evaluateByKind(expression->IgnoreParens()) : anyValue(type), type);
  if (isInteger(type)) trace_.integers[expression] = value.number;
  return value;
}

Tracer::Value Tracer::evaluateByKind(const clang::Expr* expression) {
  const clang::QualType type = expression->getType();
  if (expression->isGLValue()) return load(locate(expression), type);
  if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(expression)) return evaluateCast(cast);
  if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(expression)) return evaluateUnary(unary);
  if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(expression)) return evaluateBinary(binary);
  if (const auto* called = llvm::dyn_cast<clang::CallExpr>(expression)) return evaluateCall(called);
  // With a vector as its test, it evaluates both alternatives.
  if (const auto* choice = llvm::dyn_cast<clang::ConditionalOperator>(expression);
      choice != nullptr && !choice->getCond()->getType()->isVectorType()) {
    return branch(choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr());
  }
  if (llvm::isa<clang::IntegerLiteral, clang::CharacterLiteral, clang::DeclRefExpr, clang::UnaryExprOrTypeTraitExpr,
                clang::OffsetOfExpr, clang::ConstantExpr>(expression)) {
    clang::Expr::EvalResult result;
    if (!isInteger(type) || !expression->EvaluateAsInt(result, context_)) return anyValue(type);
    return integer(symbols_.constant(result.Val.getInt().getExtValue(), integerTypeOf(context_, type)));
  }
  if (!llvm::isa<clang::FloatingLiteral, clang::InitListExpr, clang::ImplicitValueInitExpr, clang::CompoundLiteralExpr,
                 clang::AsTypeExpr, clang::ConvertVectorExpr, clang::ShuffleVectorExpr, clang::ConditionalOperator,
                 clang::MemberExpr, clang::ExtVectorElementExpr, clang::ArraySubscriptExpr, clang::CXXBoolLiteralExpr>(
          expression)) {
    giveUp("it uses an extension of C");
    return anyValue(type);
  }
  // Clang takes some objects for values, such as lanes with a repeat.
  const auto* lanes = llvm::dyn_cast<clang::ExtVectorElementExpr>(expression);
  if (lanes != nullptr) return load(locateLanes(lanes->getBase(), lanes), type);
  for (const clang::Stmt* child : expression->children()) {
    if (child != nullptr) escape(evaluate(llvm::cast<clang::Expr>(child)), "it stores a pointer in memory");
  }
  return anyValue(type);
}

Tracer::Value Tracer::evaluateCast(const clang::CastExpr* cast) {
  const clang::Expr* operand = cast->getSubExpr();
  const clang::QualType type = cast->getType();
  switch (cast->getCastKind()) {
    case clang::CK_ArrayToPointerDecay:
      return addressOf(operand);
    case clang::CK_LValueToRValue: {
      const clang::VarDecl* variable = namedVariable(operand);
      clang::Expr::EvalResult result;
      if (variable != nullptr && !variable->hasLocalStorage() && isInteger(type) &&
          cast->EvaluateAsInt(result, context_)) {
        return integer(symbols_.constant(result.Val.getInt().getExtValue(), integerTypeOf(context_, type)));
      }
      return evaluate(operand);
    }
    case clang::CK_NoOp:
    case clang::CK_IntegralCast:
    case clang::CK_AddressSpaceConversion:
      return evaluate(operand);
    case clang::CK_NullToPointer:
      return outsideBuffers();
    case clang::CK_IntegralToPointer:
      if (const clang::CastExpr* address = addressIn(operand, context_)) return evaluate(address->getSubExpr());
      evaluate(operand);
      return {symbols_.any(), {{}, "it makes a pointer of an integer"}, {}};
    default:
      break;
  }
  Value value = evaluate(operand);
  if (type->isPointerType() && operand->getType()->isPointerType()) return value;
  if (type->isVoidType()) return {};
  if (cast->getCastKind() == clang::CK_PointerToBoolean || isOnlyInspected(program_, cast)) {
    inspect(value);
  } else {
    escape(value, "it makes an integer of a pointer");
  }
  return anyValue(type);
}

Tracer::Value Tracer::evaluateUnary(const clang::UnaryOperator* unary) {
  const clang::Expr* operand = unary->getSubExpr();
  const clang::QualType type = unary->getType();
  if (unary->getOpcode() == clang::UO_AddrOf) return addressOf(operand);
  if (unary->isIncrementDecrementOp()) {
    const Place place = locate(operand);
    const Value before = converted(load(place, type), type);
    const Symbol* step = symbols_.constant(unary->isIncrementOp() ? 1 : -1);
    const Value after = type->isPointerType() ? advanced(before, step, sizeOf(type->getPointeeType()))
                        : isInteger(type)
                            ? converted(integer(symbols_.binary(TermOperation::Add, step, before.number)), type)
                            : Value();
    store(place, after, unary);
    return unary->isPrefix() ? after : before;
  }
  if (unary->getOpcode() == clang::UO_Real || unary->getOpcode() == clang::UO_Imag) giveUp("it uses an extension of C");
  Value value = evaluate(operand);
  inspect(value);
  if (!isInteger(type) || !isInteger(operand->getType())) return anyValue(type);
  const IntegerType own = integerTypeOf(context_, type);
  switch (unary->getOpcode()) {
    case clang::UO_Plus:
      return value;
    case clang::UO_Minus:
      return integer(symbols_.binary(TermOperation::Subtract, symbols_.constant(0, own), value.number));
    case clang::UO_Not:
      return integer(symbols_.binary(TermOperation::Subtract, symbols_.constant(-1, own), value.number));
    default:
      return anyValue(type);
  }
}

Tracer::Value Tracer::arithmetic(clang::BinaryOperatorKind kind, const Value& left, clang::QualType leftType,
                                 const Value& right, clang::QualType resultType) {
  if (resultType->isPointerType()) {
    const std::int64_t stride = sizeOf(resultType->getPointeeType());
    if (!leftType->isPointerType()) return advanced(right, left.number, stride);
    return advanced(left, right.number, kind == clang::BO_Sub ? -stride : stride);
  }
  inspect(left);
  inspect(right);
  if (!isInteger(resultType)) return {};
  const IntegerType type = integerTypeOf(context_, resultType);
  if (clang::BinaryOperator::isComparisonOp(kind)) {
    return integer(symbols_.binary(TermOperation::Either, symbols_.constant(0, type), symbols_.constant(1, type)));
  }
  const std::optional<TermOperation> operation = operationFor(kind);
  if (!operation || !isInteger(leftType) || right.number == nullptr) return anyValue(resultType);
  const Symbol* second = symbols_.convert(right.number, type);
  // OpenCL C uses only the low bits of a shift's count.
  if (clang::BinaryOperator::isShiftOp(kind)) {
    second = symbols_.binary(TermOperation::And, second, symbols_.constant(type.bits - 1));
  }
  return integer(symbols_.binary(*operation, symbols_.convert(left.number, type), second));
}

Tracer::Value Tracer::evaluateAssignment(const clang::BinaryOperator* assignment) {
  const clang::QualType type = assignment->getLHS()->getType();
  Value value = evaluate(assignment->getRHS());
  const Place place = locate(assignment->getLHS());
  if (const auto* compound = llvm::dyn_cast<clang::CompoundAssignOperator>(assignment)) {
    value = arithmetic(clang::BinaryOperator::getOpForCompoundAssignment(compound->getOpcode()),
                       converted(load(place, type), type), type, value, compound->getComputationResultType());
  }
  value = converted(value, type);
  store(place, value, assignment);
  return value;
}

Tracer::Value Tracer::evaluateBinary(const clang::BinaryOperator* binary) {
  if (binary->isAssignmentOp()) return evaluateAssignment(binary);
  if (binary->isLogicalOp() && !binary->getType()->isVectorType()) {
    const bool isAnd = binary->getOpcode() == clang::BO_LAnd;
    inspect(branch(binary->getLHS(), isAnd ? binary->getRHS() : nullptr, isAnd ? nullptr : binary->getRHS()));
    return arithmetic(clang::BO_NE, {}, binary->getType(), {}, binary->getType());
  }
  const Value left = evaluate(binary->getLHS());
  Value right = evaluate(binary->getRHS());
  if (binary->isCommaOp()) return right;
  return arithmetic(binary->getOpcode(), left, binary->getLHS()->getType(), right, binary->getType());
}

Tracer::Value Tracer::evaluateCall(const clang::CallExpr* expression) {
  std::vector<Value> arguments;
  for (const clang::Expr* argument : expression->arguments()) arguments.push_back(evaluate(argument));
  const clang::FunctionDecl* callee = calledDefinition(expression);
  return callee != nullptr ? call(callee, arguments) : callBuiltin(expression, arguments);
}

}  // namespace reprise::compiler
