#include "compiler/analysis/spin_loops.hpp"

#include "compiler/frontend/generated_names.hpp"

namespace reprise::compiler {
namespace {

enum class SharedAccess : std::uint8_t {
  None,
  Poll,   // Reads what another work-item may be changing, and leaves it as it is.
  Retry,  // A compare-and-swap: if it fails, another work-item has made progress.
};

SharedAccess atomicAccess(const Program& program, const clang::CallExpr* call) {
  const clang::FunctionDecl* callee = call->getDirectCallee();
  const llvm::StringRef name = callee != nullptr ? callee->getName() : "";
  const bool emulated = name.starts_with(kReservedPrefix) && name.contains("atomic_");
  if (!emulated && !program.builtinName(call).starts_with("atom")) return SharedAccess::None;
  const auto text = [&](unsigned position) {
    return program.source().original(program.source().span(call->getArg(position)));
  };
  if (name.contains("cmpxchg") || name.contains("compare_exchange")) {
    return call->getNumArgs() >= 3 && text(1) == text(2) ? SharedAccess::Poll : SharedAccess::Retry;
  }
  clang::Expr::EvalResult operand;
  const bool changesNothing = llvm::any_of(std::array{"_add", "_sub", "_or", "_xor", "_max"},
                                           [&](const char* word) { return name.contains(word); }) &&
                              call->getNumArgs() >= 2 && call->getArg(1)->EvaluateAsInt(operand, program.context()) &&
                              operand.Val.getInt().isZero();
  return changesNothing || name.contains("_load") ? SharedAccess::Poll : SharedAccess::None;
}

SharedAccess sharedAccess(const Program& program, const clang::Stmt* statement) {
  if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) return atomicAccess(program, call);
  if (const auto* assembly = llvm::dyn_cast<clang::GCCAsmStmt>(statement)) {
    return assembly->getAsmString()->getString().contains("ld.") ? SharedAccess::Poll : SharedAccess::None;
  }
  const auto* load = llvm::dyn_cast<clang::CastExpr>(statement);
  if (load == nullptr || load->getCastKind() != clang::CK_LValueToRValue) return SharedAccess::None;
  const clang::QualType object = load->getSubExpr()->getType();
  const bool isShared = object.getAddressSpace() == clang::LangAS::opencl_global ||
                        object.getAddressSpace() == clang::LangAS::opencl_generic;
  return isShared && object.isVolatileQualified() ? SharedAccess::Poll : SharedAccess::None;
}

// The part of a loop that can keep it going. For one that counts to a bound, that is only its condition.
const clang::Stmt* controllingPart(const clang::Stmt* loop) {
  const auto* counted = llvm::dyn_cast<clang::ForStmt>(loop);
  const auto* test =
      counted && counted->getInc() ? llvm::dyn_cast_or_null<clang::BinaryOperator>(counted->getCond()) : nullptr;
  return test != nullptr && test->isRelationalOp() ? test : loop;
}

}  // namespace

SpinLoops::SpinLoops(const Program& program)
    : polls_(program, [&](const clang::Stmt* s) { return sharedAccess(program, s) == SharedAccess::Poll; }),
      retries_(program, [&](const clang::Stmt* s) { return sharedAccess(program, s) == SharedAccess::Retry; }) {}

bool SpinLoops::contains(const clang::Stmt* loop) const {
  return polls_(controllingPart(loop)) && !retries_(controllingPart(loop));
}

}  // namespace reprise::compiler
