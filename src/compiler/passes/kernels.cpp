// Kernels become entries: first as the user declared them, later as functions that unpack a record.
#include <clang/AST/Attr.h>

#include "compiler/analysis/entry_summary.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/entry_source.hpp"
#include "compiler/passes/opaque_slots.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

std::string argumentTypeName(const Program& program, clang::QualType type) {
  if (type->isPointerType()) return argumentTypeName(program, type->getPointeeType()) + "*";
  if (const auto* pipe = type->getAs<clang::PipeType>()) return argumentTypeName(program, pipe->getElementType());
  const std::string text = declare(program, valueType(type));
  llvm::StringRef name = text;
  for (const char* access : {"__read_only ", "__write_only ", "__read_write "}) name.consume_front(access);
  name.consume_front("signed ");
  return name.consume_front("unsigned ") ? "u" + name.str() : name.str();
}

Parameter describe(const Program& program, const clang::ParmVarDecl* declaration) {
  const clang::QualType type = declaration->getType();
  Parameter parameter;
  parameter.name = declaration->getNameAsString();
  parameter.typeName = argumentTypeName(program, type);
  if (type->isQueueT()) parameter.kind = ParameterKind::Queue;
  parameter.isConstant = isConstantPointer(type);
  return parameter;
}

}  // namespace

void describeKernels(Program& program, Lowering& lowering) {
  for (const clang::FunctionDecl* kernel : program.kernels()) {
    Entry& entry = lowering.module.entries.emplace_back();
    FileLine place = program.source().place(program.source().span(kernel->getLocation()).begin);
    entry.name = kernel->getNameAsString();
    entry.isKernel = true;
    entry.file = std::move(place.file);
    entry.line = place.line;
    for (const auto* parameter : kernel->parameters()) entry.parameters.push_back(describe(program, parameter));
    if (const auto* size = kernel->getAttr<clang::ReqdWorkGroupSizeAttr>()) {
      entry.requiredGroupSize = {size->getXDim(), size->getYDim(), size->getZDim()};
    }
  }
}

void defineKernelEntries(Program& program, Lowering& lowering) {
  for (auto&& [index, entry] : llvm::enumerate(lowering.module.entries)) {
    if (!entry.isKernel) break;
    const clang::FunctionDecl* kernel = program.function(entry.name);
    std::vector<EntryArgument> arguments;
    for (auto&& [parameter, declaration] : llvm::zip(entry.parameters, kernel->parameters())) {
      EntryArgument& argument = arguments.emplace_back(declaration->getType());
      if (parameter.kind == ParameterKind::Opaque) argument.choices = {{parameter.opaqueSlot, ""}};
      if (parameter.kind != ParameterKind::Queue) parameter.kind = argument.kind();
    }
    program.source().append(
        lineDirective({entry.file, entry.line}) + defineArgumentStruct(program, index, arguments) +
        defineEntry(program, lowering.module, index, entry.name, arguments, selectorsFromHost(kernel, entry)));
  }
}

void analyseEntries(Program& program, Lowering& lowering) {
  EntryAnalysis analysis(program);
  for (auto&& [index, entry] : llvm::enumerate(lowering.module.entries)) {
    readArgumentLayout(program, index, entry);
    analysis.describe(program.function(entryName(index)), entry);
  }
}

}  // namespace reprise::compiler
