// Calls of work_group_* functions go to work_group.cl. The driver's own would see the executor's physical group.
#include <fmt/format.h>

#include "compiler/frontend/spelling.hpp"
#include "compiler/library/library.hpp"
#include "compiler/library/templates.hpp"

namespace reprise::compiler {
namespace {

constexpr const char* kWorkGroupSource =
#include "embedded/work_group.cl.inc"
    ;

std::string identity(const Program& program, llvm::StringRef operation, clang::QualType type) {
  if (operation == "add") return "0";
  if (type->isFloatingType()) return operation == "min" ? "INFINITY" : "-INFINITY";
  const unsigned bits = program.context().getIntWidth(type);
  const bool isUnsigned = type->isUnsignedIntegerType();
  const llvm::APSInt value =
      operation == "min" ? llvm::APSInt::getMaxValue(bits, isUnsigned) : llvm::APSInt::getMinValue(bits, isUnsigned);
  return fmt::format("(T){}UL", value.getZExtValue());
}

// Empty for any other call.
TemplateInstances::Macros workGroupMacros(const Program& program, const clang::CallExpr* call) {
  llvm::StringRef name = program.builtinName(call);
  if (!name.consume_front("work_group_")) return {};
  if (name == "any" || name == "all") return {{"VOTE", name == "any" ? "1" : "0"}};
  const clang::QualType type = call->getType();
  TemplateInstances::Macros macros = {{"T", declare(program, valueType(type))}};
  if (name == "broadcast") {
    macros["DIMENSIONS"] = std::to_string(call->getNumArgs() - 1);
    return macros;
  }
  const auto [kind, operation] = name.rsplit('_');
  if (operation != "add" && operation != "min" && operation != "max") return {};
  macros["COUNT"] = kind == "reduce" ? "size" : kind == "scan_inclusive" ? "own + 1" : "own";
  macros["IDENTITY"] = identity(program, operation, type);
  macros["OPERATION"] = operation == "add" ? "ADD" : (type->isFloatingType() ? "f" : "") + operation.str();
  return macros;
}

// Some drivers let reqd_work_group_size exceed the limit that they report.
std::uint64_t largestGroup(const Lowering& lowering) {
  std::uint64_t largest = lowering.target.maxGroupItems;
  for (const Entry& entry : lowering.module.entries) {
    std::uint64_t items = 1;
    for (const std::uint64_t size : entry.requiredGroupSize) items = llvm::SaturatingMultiply(items, size);
    largest = std::max(largest, std::min<std::uint64_t>(items, UINT32_MAX));
  }
  return largest;
}

}  // namespace

bool needsWorkGroupFunctions(const Program& program, const Lowering& lowering) {
  return !lowering.target.native.workGroupFunctions &&
         llvm::any_of(program.all<clang::CallExpr>(),
                      [&](const auto* call) { return !workGroupMacros(program, call).empty(); });
}

void emulateWorkGroupFunctions(Program& program, Lowering& lowering) {
  // A program that the driver can build is lowered only to be fused, and must round its sums as it does unfused.
  const bool keepsRounding = lowering.target.native.workGroupFunctions && lowering.module.sites.empty();
  TemplateInstances instances(program, lowering, {"work_group.cl", kWorkGroupSource});
  std::uint64_t scratchBytes = 0;
  for (const auto* call : program.all<clang::CallExpr>()) {
    TemplateInstances::Macros macros = workGroupMacros(program, call);
    if (macros.empty()) continue;
    if (keepsRounding && call->getType()->isFloatingType() && program.builtinName(call).ends_with("_add")) continue;
    const bool serial = lowering.target.native.flatAddresses;
    if (serial) macros["SERIAL"] = "";
    const std::uint64_t values = macros.contains("COUNT") ? largestGroup(lowering) * (serial ? 2 : 1) : 1;
    scratchBytes = std::max(scratchBytes, values * program.context().getTypeSizeInChars(call->getType()).getQuantity());
    redirectCall(program, call, instances.add(call, macros), "");
  }
  instances.insert({{"SCRATCH_BYTES", std::to_string(scratchBytes)}});
}

}  // namespace reprise::compiler
