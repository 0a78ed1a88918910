#include "compiler/analysis/waiting.hpp"

#include "compiler/analysis/calls.hpp"
#include "compiler/lowering.hpp"

namespace reprise::compiler {
namespace {

// `root` and the bodies of the functions that it calls.
void forEachRun(const clang::Stmt* root, llvm::function_ref<void(const clang::Stmt*)> visit) {
  FunctionSet called;
  forEachStatement(root, [&](const clang::Stmt* statement) {
    visit(statement);
    const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
    if (const auto* callee = call != nullptr ? calledDefinition(call) : nullptr)
      called.set_union(reachableFrom(callee));
  });
  for (const clang::FunctionDecl* function : called) forEachStatement(function->getBody(), visit);
}

struct Accesses {
  bool polls = false;    // Reads what another work-item may be changing, and leaves it as it is.
  bool retries = false;  // Compares and exchanges: if that fails, another work-item has got on.
};

void noteAtomic(const Program& program, const clang::CallExpr* call, Accesses& found) {
  const clang::FunctionDecl* callee = call->getDirectCallee();
  const llvm::StringRef name = callee != nullptr ? callee->getName() : "";
  const bool supplied = name.starts_with(kReservedPrefix) && name.contains("atomic_");
  if (!supplied && !program.builtinName(call).starts_with("atom")) return;
  const auto text = [&](unsigned position) {
    return program.source().original(program.source().span(call->getArg(position)));
  };
  if (name.contains("cmpxchg") || name.contains("compare_exchange")) {
    (call->getNumArgs() >= 3 && text(1) == text(2) ? found.polls : found.retries) = true;
    return;
  }
  clang::Expr::EvalResult operand;
  const bool changesNothing = llvm::any_of(std::array{"_add", "_sub", "_or", "_xor", "_max"},
                                           [&](const char* word) { return name.contains(word); }) &&
                              call->getNumArgs() >= 2 && call->getArg(1)->EvaluateAsInt(operand, program.context()) &&
                              operand.Val.getInt().isZero();
  found.polls |= changesNothing || name.contains("_load");
}

Accesses accessesOf(const Program& program, const clang::Stmt* root) {
  Accesses found;
  forEachRun(root, [&](const clang::Stmt* statement) {
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) noteAtomic(program, call, found);
    if (const auto* assembly = llvm::dyn_cast<clang::GCCAsmStmt>(statement)) {
      found.polls |= assembly->getAsmString()->getString().contains("ld.");
    }
    const auto* load = llvm::dyn_cast<clang::CastExpr>(statement);
    if (load == nullptr || load->getCastKind() != clang::CK_LValueToRValue) return;
    const clang::QualType object = load->getSubExpr()->getType();
    found.polls |= object.isVolatileQualified() && (object.getAddressSpace() == clang::LangAS::opencl_global ||
                                                    object.getAddressSpace() == clang::LangAS::opencl_generic);
  });
  return found;
}

// The body of a loop that counts to a bound cannot keep it going.
const clang::Stmt* partThatDecides(const clang::Stmt* loop) {
  const auto* counted = llvm::dyn_cast<clang::ForStmt>(loop);
  const auto* test =
      counted && counted->getInc() ? llvm::dyn_cast_or_null<clang::BinaryOperator>(counted->getCond()) : nullptr;
  return test != nullptr && test->isRelationalOp() ? test : loop;
}

}  // namespace

bool mayWaitForOthers(const Program& program, const clang::Stmt* loop) {
  const Accesses accesses = accessesOf(program, partThatDecides(loop));
  return accesses.polls && !accesses.retries;
}

bool callsFence(const Program& program, const clang::FunctionDecl* function) {
  bool found = false;
  forEachRun(function->getBody(), [&](const clang::Stmt* statement) {
    const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
    found |= call != nullptr && program.builtinName(call).ends_with("mem_fence");
  });
  return found;
}

}  // namespace reprise::compiler
