// A `constant` pointer is valid only within one driver launch, and the driver may cache what it points to. It becomes
// `global const`, so that a launch record can store it. Either all of a program's change or none does, since any may be
// assigned to any other.
#include "compiler/passes/opaque_slots.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

bool isConstant(clang::QualType type) { return type.getAddressSpace() == clang::LangAS::opencl_constant; }

// Whether an address is only dereferenced or given to a built-in, so that no declaration or cast names its type.
bool isUsedInPlace(const Program& program, const clang::Expr* address) {
  const clang::Stmt* user = program.parent(address);
  while (
      llvm::isa_and_present<clang::ParenExpr, clang::ImplicitCastExpr>(user) ||
      (llvm::isa_and_present<clang::BinaryOperator>(user) && llvm::cast<clang::BinaryOperator>(user)->isAdditiveOp())) {
    user = program.parent(user);
  }
  if (const auto* call = llvm::dyn_cast_or_null<clang::CallExpr>(user)) return !program.builtinName(call).empty();
  const auto* unary = llvm::dyn_cast_or_null<clang::UnaryOperator>(user);
  return llvm::isa_and_present<clang::ArraySubscriptExpr, clang::MemberExpr, clang::UnaryExprOrTypeTraitExpr>(user) ||
         (unary != nullptr && unary->getOpcode() == clang::UO_Deref);
}

// The variable or literal that an object or an address lies in; null if it is reached through a stored pointer.
const clang::Expr* baseObject(const clang::Expr* part) {
  part = part->IgnoreParenImpCasts();
  if (part->isGLValue() && part->getType()->isPointerType() && !isConstant(part->getType())) return nullptr;
  if (llvm::isa<clang::DeclRefExpr, clang::StringLiteral, clang::PredefinedExpr, clang::CompoundLiteralExpr>(part)) {
    return part;
  }
  for (const clang::Stmt* child : part->children()) {
    const auto* inner = llvm::dyn_cast<clang::Expr>(child);
    if (inner == nullptr || !(isConstant(inner->getType()) || isConstantPointer(inner->getType()))) continue;
    if (const clang::Expr* whole = baseObject(inner)) return whole;
  }
  return nullptr;
}

// What stands in the way of changing the pointers alone.
struct Obstacles {
  bool variables = false;  // A pointer or a typedef is shared with a constant variable.
  bool others = false;     // A pointer must stay `constant`, whatever becomes of the variables.
};

Obstacles findObstacles(const Program& program) {
  Obstacles found;
  for (const auto* expression : program.all<clang::Expr>()) {
    const auto* cast = llvm::dyn_cast<clang::CastExpr>(expression);
    const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(expression);
    const bool takesAddress = (cast && cast->getCastKind() == clang::CK_ArrayToPointerDecay) ||
                              (unary && unary->getOpcode() == clang::UO_AddrOf);
    if (!takesAddress || !isConstantPointer(expression->getType()) || isUsedInPlace(program, expression)) continue;
    if (const clang::Expr* whole = baseObject(expression)) {
      (llvm::isa<clang::DeclRefExpr>(whole) ? found.variables : found.others) = true;
    }
  }
  for (const auto* alias : program.all<clang::TypedefDecl>()) found.variables |= isConstant(alias->getUnderlyingType());
  for (const auto* call : program.all<clang::CallExpr>()) {
    found.others |= program.builtinName(call) == "printf" &&
                    !llvm::isa<clang::StringLiteral>(call->getArg(0)->IgnoreParenImpCasts());
  }
  return found;
}

bool takesConstantPointer(const Entry& entry) {
  return llvm::any_of(entry.parameters, [](const Parameter& parameter) { return parameter.isConstant; });
}

}  // namespace

void retargetConstantPointers(Program& program, Lowering& lowering) {
  if (llvm::none_of(lowering.module.entries, takesConstantPointer)) return;
  const Obstacles obstacles = findObstacles(program);
  // Variables are faster where they are, so they move only if a child may need a pointer.
  const bool movesVariables = obstacles.variables && hasBlocks(program, lowering);
  if (obstacles.others || (obstacles.variables && !movesVariables)) return;

  SourceText& source = program.source();
  llvm::DenseSet<unsigned> staying;
  for (const auto* variable : program.all<clang::VarDecl>()) {
    if (!isConstant(variable->getType()) || (movesVariables && !variable->getType()->isSamplerT())) continue;
    const unsigned name = source.span(variable->getLocation()).begin;
    staying.insert(variable->isFileVarDecl() ? program.topLevelAt(name).begin : source.span(variable).begin);
  }
  unsigned keepUntil = 0;
  for (const Token& token : source.tokens()) {
    if (staying.contains(token.span.begin) && !token.text.empty()) {
      const Token* last = &token;
      while (last->text != ";") last = &source.tokenFrom(source.closing(*last).span.end);
      keepUntil = last->span.end;
    }
    if (token.span.begin >= keepUntil && (token.text == "constant" || token.text == "__constant")) {
      source.replace(token.span, "global const");
    }
  }
}

}  // namespace reprise::compiler
