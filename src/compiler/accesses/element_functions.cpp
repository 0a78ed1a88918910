// Finds the element-wise kernels, and defines for each what module/accesses.hpp promises.
#include <fmt/format.h>

#include "compiler/accesses/element_body.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/entry_source.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

const char* obstacleInTrace(const Trace& trace) {
  if (trace.usesAtomics) return "it uses atomics";
  if (trace.usesVolatile) return "it uses volatile memory";
  return trace.calleeAsksForIds ? "a function that it calls asks for an id or a size" : nullptr;
}

void defineElementFunction(Program& program, std::size_t index, const Entry& entry, const Operands& operands,
                           const std::string& body) {
  const clang::FunctionDecl* kernel = program.function(entry.name);
  std::string fields;
  for (const auto& [position, type] : llvm::enumerate(operands.types)) {
    fields += fmt::format("{}; bool written_{}; ", declare(program, valueType(type), fmt::format("value_{}", position)),
                          position);
  }
  std::string parameters;
  std::string arguments;
  for (const auto& [position, parameter] : llvm::enumerate(kernel->parameters())) {
    parameters += declare(program, parameter->getType(), parameter->getNameAsString()) + ", ";
    arguments += unpack(program, EntryArgument(parameter->getType()), position) + ", ";
  }
  const std::string place = lineDirective({entry.file, entry.line});
  const std::string own =
      fmt::format("ulong {}, private __rp_elements_{}* {}", kIndexParameter, index, kElementsParameter);
  SourceText& source = program.source();
  // Right after the kernel, the same pragmas are in force. The struct of its arguments comes only at the end.
  source.insert(
      source.span(kernel->getBody()).end,
      fmt::format("{0}typedef struct {{ {1}}} __rp_elements_{2}; void __rp_element_body_{2}({3}{4}, bool {5}) {6}\n",
                  place, fields, index, parameters, own, kOnceParameter, body));
  source.append(fmt::format("{}void {}(private const {}* {}, {}) {{ __rp_element_body_{}({}{}, {}, true); }}\n", place,
                            elementName(index), argumentStructName(index), kArgumentsParameter.data(), own, index,
                            arguments, kIndexParameter, kElementsParameter));
}

// Returns why not, or nothing.
std::string makeElementWise(Program& program, const SourceText& unedited, const SpinLoops& spinLoops, std::size_t index,
                            Entry& entry) {
  if (!entry.isolation.empty()) return entry.isolation;
  const auto isLocal = [](const Parameter& parameter) { return parameter.kind == ParameterKind::Local; };
  if (entry.cooperative || llvm::any_of(entry.parameters, isLocal)) return "it has a barrier or local memory";
  const clang::FunctionDecl* kernel = program.function(entry.name);
  Symbols symbols;
  const Trace trace = traceKernel(program, spinLoops, kernel, symbols);
  if (const char* obstacle = obstacleInTrace(trace)) return obstacle;
  const Coverage coverage = findCoverage(kernel, trace, symbols);
  Operands operands = findOperands(program, entry, trace, coverage, symbols);
  if (!operands.whyNone.empty()) return operands.whyNone;
  const ElementBody body = copyForOneElement(program, unedited, kernel, trace, coverage, operands);
  if (!body.whyNone.empty()) return body.whyNone;
  defineElementFunction(program, index, entry, operands, body.text);
  entry.elementWise = std::move(operands.description);
  return "";
}

}  // namespace

void defineElementFunctions(Program& program, Lowering& lowering) {
  const SourceText unedited = program.source();
  const SpinLoops spinLoops(program);
  for (auto&& [index, entry] : llvm::enumerate(lowering.module.entries)) {
    if (!entry.whyAccessesAreUnknown.empty()) continue;
    try {
      entry.whyNotElementWise = makeElementWise(program, unedited, spinLoops, index, entry);
    } catch (const std::logic_error&) {
      // A built-in macro can hide the text that the copy must edit. The kernel then keeps the reason that it has.
      entry.elementWise = {};
    }
  }
}

}  // namespace reprise::compiler
