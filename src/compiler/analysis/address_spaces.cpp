#include "compiler/analysis/address_spaces.hpp"

namespace reprise::compiler {
namespace {

// A built-in has an overload for each named space, so such an argument is never really generic.
bool isBuiltinArgument(const Program& program, const clang::CastExpr* cast) {
  const clang::Stmt* user = cast;
  while (llvm::isa_and_present<clang::ImplicitCastExpr>(user)) user = program.parent(user);
  const auto* call = llvm::dyn_cast_or_null<clang::CallExpr>(user);
  return user != cast && call != nullptr && !program.builtinName(call).empty();
}

}  // namespace

bool isNull(const Program& program, const clang::Expr* pointer) {
  return pointer->isNullPointerConstant(program.context(), clang::Expr::NPC_NeverValueDependent) != 0;
}

std::optional<clang::LangAS> namedSpaceOf(const Program& program, const clang::CastExpr* cast) {
  const clang::QualType from = cast->getSubExpr()->getType();
  const clang::QualType to = cast->getType();
  if (!from->isPointerType() || !to->isPointerType() || isGeneric(from) == isGeneric(to) ||
      isNull(program, cast->getSubExpr()) || isBuiltinArgument(program, cast)) {
    return std::nullopt;
  }
  return pointeeSpace(isGeneric(from) ? to : from);
}

}  // namespace reprise::compiler
