#include "compiler/analysis/memory_use.hpp"

#include "compiler/frontend/generated_names.hpp"

namespace reprise::compiler {
namespace {

// Calls `found` with each variable, field or function that an address may come from, or with null if it may be any.
void forEachSource(const clang::Expr* address, llvm::function_ref<void(const clang::Decl*)> found) {
  address = address->IgnoreParens();
  const auto* member = llvm::dyn_cast<clang::MemberExpr>(address);
  const auto* cast = llvm::dyn_cast<clang::CastExpr>(address);
  if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(address)) {
    found(use->getDecl());
  } else if (const auto* call = llvm::dyn_cast<clang::CallExpr>(address)) {
    found(calledDefinition(call));
  } else if (cast != nullptr && cast->getCastKind() == clang::CK_IntegralToPointer) {
    // An entry makes its buffer arguments from the fields of its record.
    const auto* field = llvm::dyn_cast<clang::MemberExpr>(cast->IgnoreParenCasts());
    const auto* record = field ? llvm::dyn_cast<clang::DeclRefExpr>(field->getBase()->IgnoreImpCasts()) : nullptr;
    found(record != nullptr && record->getDecl()->getName() == kArgumentsParameter ? field->getMemberDecl() : nullptr);
  } else if (address->isGLValue() && address->getType()->isPointerType() &&
             (member != nullptr || llvm::isa<clang::ArraySubscriptExpr>(address) ||
              variableHolding(address) == nullptr) &&
             assignedObject(address) == nullptr) {
    found(nullptr);  // A pointer that is kept in memory.
  } else {
    for (const clang::Stmt* child : address->children()) {
      const auto* part = llvm::dyn_cast_or_null<clang::Expr>(child);
      if (part != nullptr && (part->isGLValue() || part->getType()->isPointerType())) forEachSource(part, found);
    }
  }
}

}  // namespace

const clang::VarDecl* variableHolding(const clang::Expr* object) {
  object = object->IgnoreParens();
  if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(object))
    return llvm::dyn_cast<clang::VarDecl>(use->getDecl());
  if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(object)) {
    return member->isArrow() ? nullptr : variableHolding(member->getBase());
  }
  if (const auto* lanes = llvm::dyn_cast<clang::ExtVectorElementExpr>(object)) {
    return lanes->isArrow() ? nullptr : variableHolding(lanes->getBase());
  }
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(object)) {
    const clang::Expr* whole = element->getBase()->IgnoreParenImpCasts();
    return whole->getType()->isPointerType() ? nullptr : variableHolding(whole);
  }
  return nullptr;
}

const clang::Expr* assignedObject(const clang::Stmt* statement) {
  const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(statement);
  if (binary != nullptr && binary->isAssignmentOp()) return binary->getLHS();
  const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(statement);
  return unary != nullptr && unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
}

MemoryUse::MemoryUse(const FunctionSet& functions) {
  buffers_.insert(nullptr);
  for (const clang::FunctionDecl* function : functions) {
    forEachStatement(function->getBody(), [&](const clang::Stmt* statement) { note(function, statement); });
  }
}

void MemoryUse::flow(const clang::Decl* holder, const clang::Expr* value) {
  if (value == nullptr || !value->getType()->isPointerType()) return;
  forEachSource(value, [&](const clang::Decl* source) { buffers_.unionSets(holder, source); });
}

void MemoryUse::markWritten(const clang::Expr* address) {
  forEachSource(address, [&](const clang::Decl* source) { buffers_.unionSets(nullptr, source); });
}

void MemoryUse::noteCall(const clang::CallExpr* call) {
  const clang::FunctionDecl* callee = calledDefinition(call);
  for (unsigned i = 0; i < call->getNumArgs(); ++i) {
    const clang::QualType type = call->getArg(i)->getType();
    if (callee != nullptr) {
      flow(callee->getParamDecl(i), call->getArg(i));
    } else if (type->isPointerType() && !type->getPointeeType().isConstQualified()) {
      markWritten(call->getArg(i));
    }
  }
}

void MemoryUse::note(const clang::FunctionDecl* function, const clang::Stmt* statement) {
  if (const clang::Expr* object = assignedObject(statement)) {
    if (variableHolding(object) == nullptr) markWritten(object);
    if (const auto* assignment = llvm::dyn_cast<clang::BinaryOperator>(statement)) {
      const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(object->IgnoreParens());
      flow(use != nullptr ? use->getDecl() : nullptr, assignment->getRHS());
    }
  } else if (const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(statement)) {
    for (const auto* declared : declaration->decls()) {
      if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declared)) flow(variable, variable->getInit());
    }
  } else if (const auto* list = llvm::dyn_cast<clang::InitListExpr>(statement)) {
    for (const clang::Expr* value : list->inits()) flow(nullptr, value);
  } else if (const auto* result = llvm::dyn_cast<clang::ReturnStmt>(statement)) {
    flow(function, result->getRetValue());
  } else if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) {
    noteCall(call);
  } else if (const auto* assembly = llvm::dyn_cast<clang::AsmStmt>(statement)) {
    for (const clang::Expr* input : assembly->inputs()) flow(nullptr, input);
    for (const clang::Expr* output : assembly->outputs()) addressTaken_.insert(variableHolding(output));
  } else if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(statement)) {
    subscripted_.insert(element->getBase()->IgnoreParens());
  } else if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(statement)) {
    if (unary->getOpcode() == clang::UO_AddrOf) addressTaken_.insert(variableHolding(unary->getSubExpr()));
  } else if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(statement)) {
    if (cast->getCastKind() == clang::CK_PointerToIntegral) flow(nullptr, cast->getSubExpr());
    if (cast->getCastKind() == clang::CK_ArrayToPointerDecay && !subscripted_.contains(cast)) {
      addressTaken_.insert(variableHolding(cast->getSubExpr()));
    }
  }
}

bool MemoryUse::mayDiverge(const clang::Expr* object) const {
  clang::QualType type = object->getType();
  if (object->isPRValue() && type->isPointerType()) type = type->getPointeeType();
  if (const auto* lanes = llvm::dyn_cast<clang::ExtVectorElementExpr>(object->IgnoreParens())) {
    return mayDiverge(lanes->getBase());
  }
  const clang::LangAS space = type.getAddressSpace();
  // A race on local memory is within the group, and would break the program on any driver.
  if (space == clang::LangAS::opencl_constant || space == clang::LangAS::opencl_local) return false;
  if (space != clang::LangAS::opencl_global || type.isVolatileQualified()) return true;
  bool written = false;
  forEachSource(object, [&](const clang::Decl* source) { written |= buffers_.isEquivalent(nullptr, source); });
  return written;
}

}  // namespace reprise::compiler
