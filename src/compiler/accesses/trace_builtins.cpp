// What built-in functions return, and what they do through their pointers.
#include <clang/AST/Attr.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "compiler/accesses/tracer.hpp"

namespace reprise::compiler {
namespace {

std::optional<TermOperation> workItemOperation(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<TermOperation>>(name)
      .Case("get_global_id", TermOperation::GlobalId)
      .Case("get_local_id", TermOperation::LocalId)
      .Case("get_group_id", TermOperation::GroupId)
      .Case("get_global_size", TermOperation::GlobalSize)
      .Case("get_local_size", TermOperation::LocalSize)
      .Case("get_enqueued_local_size", TermOperation::EnqueuedLocalSize)
      .Case("get_num_groups", TermOperation::GroupCount)
      .Case("get_global_offset", TermOperation::GlobalOffset)
      .Default(std::nullopt);
}

// For a function that takes no pointer.
bool touchesNoMemory(llvm::StringRef name, const clang::FunctionDecl* function) {
  return function->hasAttr<clang::ConstAttr>() || name == "barrier" || name.ends_with("_fence") ||
         name.starts_with("get_") || name.starts_with("work_group_") || name.starts_with("sub_group_") ||
         name == "__rp_static_local_bytes" || name == "__builtin_unreachable" || name == "__builtin_assume";
}

// The N of vloadN, vstore_halfN_rte and their like, or 1.
unsigned lanesInName(llvm::StringRef name) {
  unsigned lanes = 1;
  name = name.drop_until(llvm::isDigit);
  return name.consumeInteger(10, lanes) ? 1 : lanes;
}

}  // namespace

bool asksForIds(const Program& program, const clang::Stmt* statement) {
  const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
  return call != nullptr && program.builtinName(call).starts_with("get_");
}

const Symbol* Tracer::workItemValue(llvm::StringRef name, const std::vector<Value>& arguments) {
  if (name == "get_work_dim") return symbols_.leaf(TermOperation::Dimensions);
  if (name == "get_global_linear_id") {
    const Symbol* linear = nullptr;
    for (const std::int64_t dimension : {2, 1, 0}) {
      const Symbol* id = symbols_.binary(TermOperation::Subtract, symbols_.leaf(TermOperation::GlobalId, dimension),
                                         symbols_.leaf(TermOperation::GlobalOffset, dimension));
      if (linear != nullptr) {
        linear = symbols_.binary(TermOperation::Multiply, linear, symbols_.leaf(TermOperation::GlobalSize, dimension));
      }
      linear = linear != nullptr ? symbols_.binary(TermOperation::Add, linear, id) : id;
    }
    return linear;
  }
  const std::optional<TermOperation> operation = workItemOperation(name);
  if (!operation || arguments.size() != 1 || arguments[0].number == nullptr) return nullptr;
  const std::int64_t dimension = arguments[0].number->constant().value_or(-1);
  return dimension >= 0 && dimension < 3 ? symbols_.leaf(*operation, dimension) : nullptr;
}

const Symbol* Tracer::integerFunction(llvm::StringRef name, const std::vector<Value>& arguments) {
  if (llvm::any_of(arguments, [](const Value& value) { return value.number == nullptr; })) return nullptr;
  const auto of = [&](TermOperation operation) {
    return symbols_.binary(operation, arguments[0].number, arguments[1].number);
  };
  if (arguments.size() == 1 && name.starts_with("convert_") && !name.contains("_sat")) return arguments[0].number;
  if (arguments.size() == 2) {
    if (name == "min") return of(TermOperation::Minimum);
    if (name == "max") return of(TermOperation::Maximum);
    if (name == "mul24") return of(TermOperation::Multiply24);
  } else if (arguments.size() == 3) {
    if (name == "clamp")
      return symbols_.binary(TermOperation::Minimum, of(TermOperation::Maximum), arguments[2].number);
    if (name == "mad24") return symbols_.binary(TermOperation::Add, of(TermOperation::Multiply24), arguments[2].number);
    if (name == "select") return of(TermOperation::Either);
  }
  return nullptr;
}

bool Tracer::noteBuiltinAccesses(llvm::StringRef name, const clang::CallExpr* expression,
                                 const std::vector<Value>& arguments) {
  const bool isLoad = name.starts_with("vload");
  const bool isAtomic = name.starts_with("atomic_") || name.starts_with("atom_");
  const bool hasSecondResult = llvm::is_contained({"fract", "modf", "sincos", "frexp", "lgamma_r", "remquo"}, name);
  trace_.usesAtomics |= isAtomic;
  for (unsigned i = 0; i < arguments.size(); ++i) {
    if (!expression->getArg(i)->getType()->isPointerType()) continue;
    const clang::QualType type = expression->getArg(i)->getType()->getPointeeType();
    const auto note = [&](const Value& pointer, std::int64_t bytes, bool reads, bool writes) {
      noteAccess(pointee(pointer, type, nullptr), bytes, reads, writes ? expression : nullptr);
    };
    if ((isLoad || name.starts_with("vstore")) && i > 0) {
      const unsigned lanes = lanesInName(name);
      const std::int64_t bytes = sizeOf(type) * (lanes == 3 && name.contains("a_half") ? 4 : lanes);
      note(advanced(arguments[i], arguments[i - 1].number, bytes), bytes, isLoad, !isLoad);
    } else if (isAtomic || hasSecondResult) {
      note(arguments[i], sizeOf(type), isAtomic, true);
    } else if (name.starts_with("async_work_group_")) {
      note(advanced(arguments[i], nullptr, 1), sizeOf(type), i != 0, i == 0);
    } else if (name == "prefetch" || name == "wait_group_events" || name == "get_fence") {
      inspect(arguments[i]);
    } else {
      return false;
    }
  }
  return true;
}

Tracer::Value Tracer::callBuiltin(const clang::CallExpr* expression, const std::vector<Value>& arguments) {
  const llvm::StringRef name = program_.builtinName(expression);
  const clang::FunctionDecl* callee = expression->getDirectCallee();
  const clang::QualType type = expression->getType();
  if (name == "__rp_local_memory") return outsideBuffers();
  if (name == "__rp_variables") giveUp("it uses a program-scope variable");
  if (name == "to_global" || name == "to_local" || name == "to_private") {
    inspect(arguments[0]);
    return name == "to_global" ? arguments[0] : outsideBuffers();
  }
  const bool takesPointer = llvm::any_of(
      expression->arguments(), [](const clang::Expr* argument) { return argument->getType()->isPointerType(); });
  if (name.empty() ||
      !(takesPointer ? noteBuiltinAccesses(name, expression, arguments) : touchesNoMemory(name, callee))) {
    giveUp("it calls " + (callee != nullptr ? callee->getNameAsString() : "an unknown function"));
  }
  trace_.calleeAsksForIds |= callDepth_ > 1 && asksForIds(program_, expression);
  const Symbol* result = nullptr;
  if (isInteger(type) && !takesPointer) {
    result = asksForIds(program_, expression) ? workItemValue(name, arguments) : integerFunction(name, arguments);
  }
  return result != nullptr ? integer(result) : anyValue(type);
}

}  // namespace reprise::compiler
