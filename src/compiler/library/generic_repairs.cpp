// Works round two faults of the generic pointers in drivers that compile to PTX.
#include <fmt/format.h>

#include "compiler/frontend/spelling.hpp"
#include "compiler/library/instances.hpp"
#include "compiler/library/library.hpp"

namespace reprise::compiler {
namespace {

// A null local pointer becomes a generic one that is not null. No conversion can mend that, since 0 may also be a real
// local address.
constexpr const char* kSameAddress = R"(
bool __rp_same_address(const volatile void* any, const volatile local void* named) {
  return any == (const volatile void*)named || (any == 0 && named == 0);
}
)";

// These return void*, whatever they are given.
bool losesType(const Program& program, const clang::CallExpr* call) {
  const llvm::StringRef name = program.builtinName(call);
  return name == "to_global" || name == "to_local" || name == "to_private";
}

// Null unless it compares a generic pointer with a local one.
const clang::Expr* localOperand(const clang::Stmt* statement) {
  const auto* comparison = llvm::dyn_cast<clang::BinaryOperator>(statement);
  if (comparison == nullptr || !comparison->isEqualityOp() || !comparison->getLHS()->getType()->isPointerType())
    return nullptr;
  for (const clang::Expr* operand : {comparison->getLHS(), comparison->getRHS()}) {
    if (spaceKeyword(operand->getType()->getPointeeType()).empty() &&
        writtenPointee(operand).getAddressSpace() == clang::LangAS::opencl_local) {
      return operand;
    }
  }
  return nullptr;
}

}  // namespace

bool needsGenericRepairs(const Program& program, const Lowering& lowering) {
  if (lowering.version < 200 || !lowering.target.native.genericPointers ||
      lowering.target.instructionSet != InstructionSet::Ptx)
    return false;
  return llvm::any_of(program.all<clang::Stmt>(), localOperand) ||
         llvm::any_of(program.all<clang::CallExpr>(), [&](const auto* call) { return losesType(program, call); });
}

void repairGenericPointers(Program& program, Lowering& lowering) {
  if (!needsGenericRepairs(program, lowering)) return;
  SourceText& source = program.source();
  source.insert(0, kSameAddress);
  for (const auto* statement : program.all<clang::Stmt>()) {
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement); call && losesType(program, call)) {
      source.wrap(source.span(call), "((" + declare(program, valueType(call->getType())) + ")", ")");
    } else if (const clang::Expr* named = localOperand(statement)) {
      const auto* comparison = llvm::cast<clang::BinaryOperator>(statement);
      const clang::Expr* any = named == comparison->getLHS() ? comparison->getRHS() : comparison->getLHS();
      source.replace(source.span(comparison), fmt::format("((int)__rp_same_address({}, {}) {} 1)", source.text(any),
                                                          source.text(named), comparison->getOpcodeStr().str()));
    }
  }
}

}  // namespace reprise::compiler
