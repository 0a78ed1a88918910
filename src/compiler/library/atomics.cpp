// C11 atomics become plain integers and floats, and their functions those of atomic.cl.
#include <fmt/format.h>

#include "compiler/frontend/spelling.hpp"
#include "compiler/library/library.hpp"
#include "compiler/library/templates.hpp"

namespace reprise::compiler {
namespace {

constexpr const char* kAtomicSource =
#include "embedded/atomic.cl.inc"
    ;
constexpr const char* kCompareExchangeSource =
#include "embedded/compare_exchange.cl.inc"
    ;

std::string scalarName(const Program& program, clang::QualType type) {
  const bool wide = program.context().getTypeSize(type) == 64;
  if (type->isFloatingType()) return wide ? "double" : "float";
  return fmt::format("{}{}", type->isUnsignedIntegerType() ? "u" : "", wide ? "long" : "int");
}

// The integer that holds its bits.
std::string wordName(const Program& program, clang::QualType type) {
  if (!type->isFloatingType()) return scalarName(program, type);
  return program.context().getTypeSize(type) == 64 ? "long" : "int";
}

bool isOrderOrScope(llvm::StringRef name) {
  return name.starts_with("memory_order") || name.starts_with("memory_scope");
}

// What stands for a type or a constant of the C11 atomics; empty for any other name.
std::string plainForm(const Program& program, const clang::NamedDecl* named) {
  if (program.source().contains(named->getLocation())) return "";
  if (const auto* constant = llvm::dyn_cast<clang::EnumConstantDecl>(named)) {
    return isOrderOrScope(named->getName()) ? std::to_string(constant->getInitVal().getExtValue()) : "";
  }
  const auto* alias = llvm::dyn_cast<clang::TypedefDecl>(named);
  if (alias == nullptr) return "";
  if (const auto* atomic = alias->getUnderlyingType()->getAs<clang::AtomicType>())
    return scalarName(program, atomic->getValueType());
  return isOrderOrScope(named->getName()) ? "int" : "";
}

// The uses of the all-devices memory scope under a name that the driver does not know.
std::vector<Span> unknownScopes(const Program& program, const CompileTarget& target) {
  const bool knowsOldName = target.outputVersion == 200;
  std::vector<Span> spans;
  if (!knowsOldName && target.native.allDevicesScope) return spans;
  for (const Token& token : program.source().tokens()) {
    if (token.text == "memory_scope_all_devices" || (token.text == "memory_scope_all_svm_devices" && !knowsOldName)) {
      spans.push_back(token.span);
    }
  }
  return spans;
}

// Drivers declare these but cannot link them: for PTX those on floats, and without generic pointers those whose
// expected value is not private.
bool lacksOverload(const Program& program, const CompileTarget& target, const clang::CallExpr* call) {
  if (!program.builtinName(call).starts_with("atomic_compare_exchange_")) return false;
  const clang::QualType expected = writtenPointee(call->getArg(1));
  if (target.isPtx() && expected->isFloatingType()) return true;
  const clang::LangAS space = expected.getAddressSpace();
  return !target.native.genericPointers &&
         (space == clang::LangAS::opencl_global || space == clang::LangAS::opencl_local);
}

void completeDriverAtomics(Program& program, const Lowering& lowering) {
  constexpr unsigned kArgumentsWithOrders = 5;
  SourceText& source = program.source();
  const char* widest = lowering.target.outputVersion == 200 ? "memory_scope_all_svm_devices" : "memory_scope_device";
  for (const Span scope : unknownScopes(program, lowering.target)) source.replace(scope, widest);

  TemplateInstances instances(program, lowering, {"compare_exchange.cl", kCompareExchangeSource});
  for (const auto* call : program.all<clang::CallExpr>()) {
    if (!lacksOverload(program, lowering.target, call)) continue;
    const clang::QualType expected = writtenPointee(call->getArg(1));
    const TemplateInstances::Macros macros = {
        {"FUNCTION", program.builtinName(call).str()},
        {"EXPLICIT", call->getNumArgs() >= kArgumentsWithOrders ? "1" : "0"},
        {"T", scalarName(program, expected)},
        {"WORD", wordName(program, expected)},
        {"SPACE", spaceKeyword(writtenPointee(call->getArg(0)))},
        {"EXPECTED_SPACE", spaceKeyword(expected)},
    };
    redirectCall(program, call, instances.add(call, macros), "");
    if (call->getNumArgs() == kArgumentsWithOrders)
      source.replace(source.span(call->getRParenLoc()), ", memory_scope_device)");
  }
  instances.insert();
}

class AtomicCalls {
 public:
  AtomicCalls(Program& program, const Lowering& lowering)
      : program_(program), source_(program.source()), instances_(program, lowering, {"atomic.cl", kAtomicSource}) {}

  void run() {
    for (const auto* call : program_.all<clang::CallExpr>()) {
      llvm::StringRef name = program_.builtinName(call);
      if (!name.consume_front("atomic_")) continue;
      if (name == "work_item_fence") {
        source_.replace(source_.span(call), fmt::format("mem_fence({})", argument(call, 0)));
      } else if (writtenPointee(call->getArg(0))->isAtomicType()) {
        source_.replace(source_.span(call), lower(call, name));
      }
    }
    instances_.insert();
  }

 private:
  [[nodiscard]] std::string argument(const clang::CallExpr* call, unsigned position) const {
    return source_.text(call->getArg(position));
  }

  std::string lower(const clang::CallExpr* call, llvm::StringRef name) {
    const bool hasOrder = name.consume_back("_explicit");
    if (name == "init") return fmt::format("((void)(*({}) = {}))", argument(call, 0), argument(call, 1));

    const clang::QualType object = writtenPointee(call->getArg(0));
    const clang::QualType type = object->castAs<clang::AtomicType>()->getValueType();
    const bool wide = program_.context().getTypeSize(type) == 64;
    TemplateInstances::Macros macros = {
        {"T", scalarName(program_, type)},
        {"WORD", wordName(program_, type)},
        {"PREFIX", wide ? "atom_" : "atomic_"},
        {"SPACE", spaceKeyword(object)},
        {"GENERIC", spaceKeyword(object).empty() ? "1" : "0"},
    };
    std::string operands;
    unsigned orderPosition = 1;
    if (name.starts_with("compare_exchange_")) {
      macros["EXPECTED_SPACE"] = spaceKeyword(writtenPointee(call->getArg(1)));
      operands = argument(call, 1) + ", " + argument(call, 2);
      orderPosition = 3;
    } else {
      macros["OPERATION"] = name.consume_front("fetch_") ? name : name == "load" ? "add" : "xchg";
      const bool hasOperand = name != "load" && !name.starts_with("flag_");
      operands = hasOperand ? argument(call, orderPosition++) : name == "flag_test_and_set" ? "1" : "0";
    }
    return fmt::format("(({}){}({}, {}, {}))", declare(program_, call->getType()), instances_.add(call, macros),
                       argument(call, 0), operands, hasOrder ? argument(call, orderPosition) : "1");
  }

  Program& program_;
  SourceText& source_;
  TemplateInstances instances_;
};

}  // namespace

bool needsAtomics(const Program& program, const Lowering& lowering) {
  if (lowering.target.native.atomics) {
    return !unknownScopes(program, lowering.target).empty() ||
           llvm::any_of(program.all<clang::CallExpr>(),
                        [&](const auto* call) { return lacksOverload(program, lowering.target, call); });
  }
  return llvm::any_of(program.nameReferences(), [&](const NameReference& reference) {
    return !plainForm(program, reference.declaration).empty();
  });
}

void emulateAtomics(Program& program, Lowering& lowering) {
  if (lowering.version < 200) return;
  if (lowering.target.native.atomics) return completeDriverAtomics(program, lowering);
  SourceText& source = program.source();
  for (const auto& [declaration, span] : program.nameReferences()) {
    if (std::string form = plainForm(program, declaration); !form.empty()) source.replace(span, std::move(form));
  }
  AtomicCalls(program, lowering).run();
}

}  // namespace reprise::compiler
