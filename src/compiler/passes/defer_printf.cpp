// A driver may lose output if a launch makes too many printf calls. Each call becomes a function that can leave
// its values with the executor, which has the driver print them after the launch.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>

#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

// This many values fit in __RP_LARGEST_PRINT bytes, even if all are the widest vectors.
constexpr unsigned kMaxPrintedValues = 32;

// Null unless it is a number or a vector that a variable can hold on any device that has its type.
clang::QualType keptType(const clang::Expr* argument) {
  const clang::QualType given = argument->IgnoreImpCasts()->getType().getCanonicalType();
  const auto* vector = given->getAs<clang::ExtVectorType>();
  const clang::QualType element = vector != nullptr ? vector->getElementType() : given;
  if (!element->isRealType() || element->isHalfType()) return {};
  return valueType(given->isIntegerType() ? argument->getType().getCanonicalType() : given);
}

struct Deferrable {
  std::string function;  // With the struct that holds its values.
  std::string call;
  std::string reprint;
};

// Literals stay in the text, where the driver expects them.
std::optional<Deferrable> rewriteCall(const Program& program, const clang::CallExpr* call, unsigned site) {
  std::vector<std::string> parameters, values, now, later;
  std::string fields, stores;
  for (const clang::Expr* argument : call->arguments()) {
    const std::string text = program.source().text(argument);
    if (llvm::isa<clang::StringLiteral>(argument->IgnoreParenImpCasts())) {
      now.push_back(text);
      later.push_back(text);
      continue;
    }
    const clang::QualType type = keptType(argument);
    if (type.isNull() || values.size() == kMaxPrintedValues) return std::nullopt;
    const std::string name = fmt::format("__rp_value_{}", values.size());
    values.push_back(text);
    parameters.push_back(declare(program, type, name));
    fields += parameters.back() + "; ";
    stores += fmt::format("__rp_kept->{0} = {0}; ", name);
    now.push_back(name);
    later.push_back(fmt::format("((global __rp_printed_{}*)__rp_kept)->{}", site, name));
  }
  return Deferrable{
      fmt::format("typedef struct __attribute__((packed)) {{ {1} }} __rp_printed_{0}; int __rp_print_{0}({2}) {{ "
                  "global __rp_printed_{0}* __rp_kept = __rp_keep_print(__rp, {0}, sizeof(__rp_printed_{0})); "
                  "if (!__rp_kept) return printf({3}); {4}return 0; }} ",
                  site, fields.empty() ? "char unused;" : fields, fmt::join(parameters, ", "), fmt::join(now, ", "),
                  stores),
      fmt::format("__rp_print_{}({})", site, fmt::join(values, ", ")),
      fmt::format("case {}: printf({}); break; ", site, fmt::join(later, ", "))};
}

}  // namespace

void deferPrintf(Program& program, Lowering& /*lowering*/) {
  SourceText& source = program.source();
  unsigned sites = 0;
  std::string cases;
  for (const auto* call : program.all<clang::CallExpr>()) {
    if (program.builtinName(call) != "printf") continue;
    const auto rewritten = rewriteCall(program, call, sites++);
    if (!rewritten) continue;
    source.insert(program.topLevelAt(source.span(call).begin).begin, rewritten->function);
    source.replace(source.span(call), rewritten->call);
    cases += rewritten->reprint;
  }
  if (sites == 0) return;
  source.append(fmt::format("void {}(uint __rp_site, global void* __rp_kept) {{ switch (__rp_site) {{ {}}} }}\n",
                            kReprintFunction.data(), cases));
}

}  // namespace reprise::compiler
