// Queues, events and ranges: their types and built-in functions become the executor's.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/launch_sites.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

const llvm::StringMap<std::string> kTypes = {
    {"queue_t", "__rp_queue"},         {"clk_event_t", "__rp_event"}, {"ndrange_t", "__rp_ndrange"},
    {"kernel_enqueue_flags_t", "int"}, {"clk_profiling_info", "int"},
};

// The executor's have the same names behind the reserved prefix.
constexpr std::array<std::string_view, 7> kFunctions = {
    "get_default_queue", "create_user_event", "set_user_event_status",       "retain_event",
    "release_event",     "is_valid_event",    "capture_event_profiling_info"};

bool isRangeFunction(llvm::StringRef name) {
  return name == "ndrange_1D" || name == "ndrange_2D" || name == "ndrange_3D";
}

// ndrange_ND takes the items, the items and the group, or the offset and both.
std::string defineRangeFunction(const std::string& name, unsigned dimensions, unsigned count, bool uniformGroups) {
  const auto vector = [&](const std::string& parameter, const char* unused) {
    std::vector<std::string> parts(3, unused);
    for (unsigned i = 0; i < dimensions; ++i)
      parts[i] = dimensions == 1 ? parameter : fmt::format("{}[{}]", parameter, i);
    return fmt::format("(ulong3)((ulong){})", fmt::join(parts, ", (ulong)"));
  };
  const std::string type = dimensions == 1 ? "size_t" : "private const size_t*";
  const std::string items = vector("items", "1");
  const std::string group = count >= 2 ? vector("group", "1") : "(ulong3)(0)";
  // A range of no dimensions is invalid.
  const std::string refusal =
      uniformGroups && count >= 2 ? fmt::format("any({} % max({}, 1UL) != 0) ? 0 : ", items, group) : "";
  return fmt::format("__rp_ndrange {}({}{} items{}) {{ return __rp_make_ndrange({}{}, {}, {}, {}); }}\n", name,
                     count == 3 ? type + " offset, " : "", type, count >= 2 ? ", " + type + " group" : "", refusal,
                     dimensions, count == 3 ? vector("offset", "0") : "(ulong3)(0)", items, group);
}

std::vector<NameReference> typeReferences(const Program& program) {
  std::vector<NameReference> references = program.nameReferences();
  llvm::erase_if(references, [&](const NameReference& reference) {
    return !kTypes.contains(reference.declaration->getName()) ||
           program.source().contains(reference.declaration->getLocation());
  });
  return references;
}

}  // namespace

bool usesDeviceRuntime(const Program& program, const Lowering& /*lowering*/) {
  return program.usesBuiltin([](llvm::StringRef name) {
    return kTypes.contains(name) || llvm::is_contained(kFunctions, std::string_view(name)) || isRangeFunction(name) ||
           name == "enqueue_kernel" || name == "enqueue_marker";
  });
}

void lowerDeviceRuntime(Program& program, Lowering& lowering) {
  if (lowering.version < 200) return;
  SourceText& source = program.source();
  lowering.builtinRuntimeTypes = false;
  for (const auto& [type, span] : typeReferences(program)) source.replace(span, kTypes.lookup(type->getName()));
  for (const Token& token : source.tokens()) {
    if (token.text == "CLK_NULL_EVENT") source.replace(token.span, "((__rp_event)0)");
  }

  // A program may repeat a built-in's prototype, which would now have other types than the header's.
  for (const auto* function : program.all<clang::FunctionDecl>()) {
    const std::string_view name = function->getName();
    if (function->isDefined() || !(llvm::is_contained(kFunctions, name) || isRangeFunction(name))) continue;
    source.replace(source.span(function->getLocation()), fmt::format("__rp_unused_{}", name));
  }

  std::set<std::string> rangeFunctions;
  for (const auto* call : program.all<clang::CallExpr>()) {
    const llvm::StringRef name = program.builtinName(call);
    if (isRangeFunction(name)) {
      const unsigned dimensions = name[name.size() - 2] - '0';
      const std::string function = fmt::format("__rp_range_{}d_{}", dimensions, call->getNumArgs());
      if (rangeFunctions.insert(function).second) {
        source.insert(0, defineRangeFunction(function, dimensions, call->getNumArgs(), lowering.uniformGroups));
      }
      redirectCall(program, call, function, "");
    } else if (llvm::is_contained(kFunctions, std::string_view(name))) {
      const bool canFail = name == "create_user_event";
      redirectCall(program, call, (kReservedPrefix + name).str(),
                   canFail ? fmt::format("__rp, {}", addSite(program, lowering.module, call)) : "__rp");
      lowering.module.profilesEvents |= name == "capture_event_profiling_info";
    }
  }
}

}  // namespace reprise::compiler
