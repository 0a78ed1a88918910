// Works round faults of the generic pointers in drivers that compile to PTX.
#include <fmt/format.h>

#include <map>

#include "compiler/analysis/address_spaces.hpp"
#include "compiler/analysis/memory_use.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/library/library.hpp"
#include "compiler/library/templates.hpp"

namespace reprise::compiler {
namespace {

// A null local pointer becomes a generic one that is not null. No conversion can mend that, since 0 may also be a real
// local address.
constexpr const char* kSameAddress = R"(
bool __rp_same_address(const volatile void* any, const volatile local void* named) {
  return any == (const volatile void*)named || (any == 0 && named == 0);
}
)";

constexpr const char* kGenericAddress = R"(
ulong __rp_generic_address(const volatile local void* named) {
  ulong any;
  __asm__("cvta.shared.u64 %0, %1;" : "=l"(any) : "l"((ulong)named));
  return any;
}
)";

constexpr const char* kSpaceQuerySource =
#include "embedded/space_query.cl.inc"
    ;

// The driver's to_global and its like return void*, and are wrong once inlined. Empty for any other call.
TemplateInstances::Macros queryMacros(const Program& program, const clang::CallExpr* call) {
  const llvm::StringRef name = program.builtinName(call);
  if (name == "to_global") return {{"SPACE", "global"}, {"PTX_SPACE", R"("global")"}};
  if (name == "to_local") return {{"SPACE", "local"}, {"PTX_SPACE", R"("shared")"}};
  if (name == "to_private") return {{"SPACE", "private"}, {"PTX_SPACE", R"("local")"}};
  if (name == "get_fence") return {{"FENCE", ""}};
  return {};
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

bool hasFaultyGenericPointers(const Lowering& lowering) {
  return lowering.version >= 200 && lowering.target.native.genericPointers && lowering.target.isPtx();
}

bool holdsGenericPointer(clang::QualType type) {
  const clang::Type* element = type->getBaseElementTypeUnsafe();
  const clang::RecordDecl* record = element->getAsRecordDecl();
  if (record == nullptr) return isGeneric({element, 0});
  return llvm::any_of(record->fields(), [](const auto* field) { return holdsGenericPointer(field->getType()); });
}

bool loadsLocalPointer(const clang::CastExpr* load) {
  const clang::Expr* object = load->getSubExpr()->IgnoreParens();
  return load->getCastKind() == clang::CK_LValueToRValue &&
         pointeeSpace(load->getType()) == clang::LangAS::opencl_local &&
         (!llvm::isa<clang::DeclRefExpr>(object) || object->getType().isVolatileQualified());
}

}  // namespace

// The driver's compiler hangs if a loop changes a generic pointer that was converted from a pointer loaded from memory,
// as an entry's buffers all are. Converting through an integer avoids that.
void convertPointersThroughIntegers(Program& program, Lowering& lowering) {
  const auto changesPointer = [](const clang::Stmt* statement) {
    const clang::Expr* object = assignedObject(statement);
    return object != nullptr && holdsGenericPointer(object->getType());
  };
  if (!hasFaultyGenericPointers(lowering) || llvm::none_of(program.all<clang::Stmt>(), changesPointer)) return;
  const auto casts = program.all<clang::CastExpr>();
  // A global address is the same number in both spaces.
  std::map<clang::LangAS, std::string> conversions{{clang::LangAS::opencl_global, "(size_t)"}};
  if (llvm::any_of(casts, loadsLocalPointer)) {
    program.source().insert(0, kGenericAddress);
    conversions[clang::LangAS::opencl_local] = "__rp_generic_address";
  }
  for (const auto* cast : casts) {
    const auto from = isGeneric(cast->getType()) ? namedSpaceOf(program, cast) : std::nullopt;
    if (!from || !conversions.contains(*from)) continue;
    program.source().wrap(program.source().span(cast->getSubExpr()),
                          fmt::format("(({}){}(", declare(program, valueType(cast->getType())), conversions[*from]),
                          "))");
  }
}

bool needsGenericWorkarounds(const Program& program, const Lowering& lowering) {
  if (!hasFaultyGenericPointers(lowering)) return false;
  return llvm::any_of(program.all<clang::Stmt>(), localOperand) ||
         llvm::any_of(program.all<clang::CallExpr>(),
                      [&](const auto* call) { return !queryMacros(program, call).empty(); });
}

void applyGenericWorkarounds(Program& program, Lowering& lowering) {
  if (!needsGenericWorkarounds(program, lowering)) return;
  SourceText& source = program.source();
  source.insert(0, kSameAddress);
  TemplateInstances queries(program, lowering, {"space_query.cl", kSpaceQuerySource});
  for (const auto* statement : program.all<clang::Stmt>()) {
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement); call && !queryMacros(program, call).empty()) {
      redirectCall(program, call, queries.add(call, queryMacros(program, call)), "");
      source.wrap(source.span(call), "((" + declare(program, valueType(call->getType())) + ")", ")");
    } else if (const clang::Expr* named = localOperand(statement)) {
      const auto* comparison = llvm::cast<clang::BinaryOperator>(statement);
      const clang::Expr* any = named == comparison->getLHS() ? comparison->getRHS() : comparison->getLHS();
      source.replace(source.span(comparison), fmt::format("((int)__rp_same_address({}, {}) {} 1)", source.text(any),
                                                          source.text(named), comparison->getOpcodeStr().str()));
    }
  }
  queries.insert();
}

}  // namespace reprise::compiler
