// Finds the entries whose only effect is a last store, as in `out[i] = f(in[i]);`, and lets the executor defer
// that store. One lane can then have the loads of several work-items in flight, which aliasing would otherwise forbid.
#include <clang/AST/Attr.h>
#include <fmt/format.h>

#include "compiler/analysis/calls.hpp"
#include "compiler/analysis/memory_use.hpp"
#include "compiler/analysis/statements.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/entry_source.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

using Stores = llvm::SetVector<const clang::BinaryOperator*>;

// Whether it changes anything but private variables, or makes a load that must not be repeated.
bool isSideEffect(const Program& program, const clang::Stmt* statement) {
  if (const clang::Expr* object = assignedObject(statement)) {
    const clang::VarDecl* variable = variableHolding(object);
    if (variable == nullptr || !variable->hasLocalStorage()) return true;
  }
  if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement); call && calledDefinition(call) == nullptr) {
    const llvm::StringRef name = program.builtinName(call);
    if (name.empty() || !(name.starts_with("vload") || call->getDirectCallee()->hasAttr<clang::ConstAttr>()))
      return true;
  }
  const auto* value = llvm::dyn_cast<clang::Expr>(statement);
  return (value != nullptr && value->getType().isVolatileQualified()) ||
         llvm::isa<clang::AsmStmt, clang::AtomicExpr, clang::GotoStmt>(statement);
}

class FinalStores {
 public:
  FinalStores(const Program& program, const MayRun& sideEffects) : program_(program), sideEffects_(sideEffects) {}

  // `statement` is in tail position. Returns false if it may have any effect but one of stores().
  bool collect(const clang::Stmt* statement) {
    if (statement == nullptr) return true;
    if (const auto* block = llvm::dyn_cast<clang::CompoundStmt>(statement); block && !block->body_empty()) {
      return llvm::all_of(llvm::drop_end(block->body()), [&](const clang::Stmt* s) { return isPure(s); }) &&
             collect(block->body_back());
    }
    if (const auto* branch = llvm::dyn_cast<clang::IfStmt>(statement)) {
      return isPure(branch->getCond()) && collect(branch->getThen()) && collect(branch->getElse());
    }
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement); call && calledDefinition(call)) {
      return llvm::all_of(call->arguments(), [&](const clang::Stmt* s) { return isPure(s); }) &&
             (!followed_.insert(calledDefinition(call)) || collect(calledDefinition(call)->getBody()));
    }
    const auto* store = llvm::dyn_cast<clang::BinaryOperator>(statement);
    if (store == nullptr || !isDeferrable(store)) return isPure(statement);
    stores_.insert(store);
    return isPure(store->getLHS()) && isPure(store->getRHS());
  }

  [[nodiscard]] const Stores& stores() const { return stores_; }
  [[nodiscard]] std::uint32_t bytesOf(const clang::BinaryOperator* store) const {
    return program_.context().getTypeSizeInChars(store->getLHS()->getType()).getQuantity();
  }

 private:
  [[nodiscard]] bool isDeferrable(const clang::BinaryOperator* store) const {
    if (!store->isAssignmentOp()) return false;
    const clang::Expr* object = store->getLHS()->IgnoreParens();
    const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(object);
    // A member may be packed, and a vector's lane has no address.
    const bool whole =
        element ? element->getBase()->getType()->isPointerType() : llvm::isa<clang::UnaryOperator>(object);
    const clang::QualType type = object->getType();
    return whole && type.getAddressSpace() == clang::LangAS::opencl_global && type->isBuiltinType() &&
           type->isArithmeticType() && (bytesOf(store) == 4 || bytesOf(store) == 8) &&
           program_.context().getTypeAlignInChars(type).getQuantity() == bytesOf(store);
  }

  [[nodiscard]] bool isPure(const clang::Stmt* code) const { return !sideEffects_(code); }

  const Program& program_;
  const MayRun& sideEffects_;
  FunctionSet followed_;  // Callees already accepted; a refusal ends the search.
  Stores stores_;
};

void rewrite(Program& program, const clang::BinaryOperator* store, std::uint32_t bytes) {
  SourceText& source = program.source();
  const std::string type = declare(program, valueType(store->getLHS()->getType().getCanonicalType()));
  const std::string deferred = fmt::format(
      "global {0}* __rp_to = &({1}); {0} __rp_value{2}; __rp_value {3} ({4}); "
      "__rp_defer_store(__rp, __rp_to, as_{5}(__rp_value));",
      type, source.text(store->getLHS()), store->isCompoundAssignmentOp() ? " = *__rp_to" : "",
      store->getOpcodeStr().str(), source.text(store->getRHS()), bytes == 4 ? "uint" : "ulong");
  const Span statement = statementSpan(source, store);
  source.replace(statement,
                 fmt::format("{{ if (__rp_defers_store(__rp)) {{ {} }} else {} }}", deferred, source.text(statement)));
}

}  // namespace

void deferFinalStores(Program& program, Lowering& lowering) {
  const MayRun sideEffects(program, [&](const clang::Stmt* statement) { return isSideEffect(program, statement); });
  Stores rewritten;
  for (auto&& [index, entry] : llvm::enumerate(lowering.module.entries)) {
    const clang::FunctionDecl* function = program.function(entryName(index));
    FinalStores search(program, sideEffects);
    if (!search.collect(function->getBody()) || search.stores().empty()) continue;
    const std::uint32_t bytes = search.bytesOf(search.stores().front());
    if (!llvm::all_of(search.stores(), [&](const auto* store) { return search.bytesOf(store) == bytes; })) continue;
    entry.finalStoreBytes = bytes;
    for (const clang::BinaryOperator* store : search.stores()) {
      if (rewritten.insert(store)) rewrite(program, store, bytes);
    }
  }
}

}  // namespace reprise::compiler
