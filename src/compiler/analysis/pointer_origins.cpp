#include "compiler/analysis/pointer_origins.hpp"

#include <llvm/ADT/SmallPtrSet.h>

#include "compiler/analysis/memory_use.hpp"

namespace reprise::compiler {

PointerOrigins::PointerOrigins(const Program& program) {
  for (const auto* variable : program.all<clang::VarDecl>()) {
    if (llvm::isa<clang::ParmVarDecl>(variable)) untraceable_.insert(variable);
    if (variable->hasInit()) recordValue({variable, nullptr}, variable->getInit());
  }
  for (const auto* operation : program.all<clang::BinaryOperator>()) {
    if (operation->getOpcode() == clang::BO_Assign) recordValue(holderOf(operation->getLHS()), operation->getRHS());
  }
  for (const auto* operation : program.all<clang::UnaryOperator>()) {
    if (operation->getOpcode() == clang::UO_AddrOf) untraceable_.insert(variableHolding(operation->getSubExpr()));
  }
  for (const auto* cast : program.all<clang::CastExpr>()) {
    if (cast->getCastKind() == clang::CK_ArrayToPointerDecay) untraceable_.insert(variableHolding(cast->getSubExpr()));
  }
}

PointerOrigins::Holder PointerOrigins::holderOf(const clang::Expr* object) {
  object = object->IgnoreParens();
  const auto* member = llvm::dyn_cast<clang::MemberExpr>(object);
  if (member == nullptr && !llvm::isa<clang::DeclRefExpr>(object)) return {};
  return {variableHolding(object), member != nullptr ? member->getMemberDecl() : nullptr};
}

void PointerOrigins::recordValue(Holder holder, const clang::Expr* value) {
  const clang::RecordDecl* record = value->getType()->getAsRecordDecl();
  const auto* list = llvm::dyn_cast<clang::InitListExpr>(value);
  if (record == nullptr) {
    if (const auto [found, added] = values_.try_emplace(holder, value); !added) found->second = nullptr;
  } else if (list == nullptr || record->isUnion()) {
    untraceable_.insert(holder.first);
  } else {
    for (const auto& [field, part] : llvm::zip(record->fields(), list->inits()))
      recordValue({holder.first, field}, part);
  }
}

clang::LangAS PointerOrigins::spaceOf(const clang::Expr* pointer) const {
  llvm::SmallPtrSet<const clang::Expr*, 4> followed;
  while (pointer != nullptr && pointer->getType()->isPointerType() && followed.insert(pointer).second) {
    const clang::LangAS space = pointer->getType()->getPointeeType().getAddressSpace();
    if (space != clang::LangAS::opencl_generic) return space;
    pointer = pointer->IgnoreParens();
    if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(pointer)) {
      pointer = cast->getSubExpr();
    } else if (const auto* sum = llvm::dyn_cast<clang::BinaryOperator>(pointer); sum && sum->isAdditiveOp()) {
      pointer = sum->getLHS();
    } else {
      const Holder holder = holderOf(pointer);
      pointer = holder.first == nullptr || untraceable_.contains(holder.first) ? nullptr : values_.lookup(holder);
    }
  }
  return clang::LangAS::opencl_generic;
}

}  // namespace reprise::compiler
