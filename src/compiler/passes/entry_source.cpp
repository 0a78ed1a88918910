#include "compiler/passes/entry_source.hpp"

#include <clang/AST/RecordLayout.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <set>

#include "compiler/frontend/spelling.hpp"

namespace reprise::compiler {
namespace {

clang::QualType fieldType(const Program& program, const EntryArgument& argument) {
  if (argument.kind() == ParameterKind::Value) return valueType(argument.type);
  return argument.kind() == ParameterKind::Buffer ? program.context().UnsignedLongTy : program.context().UnsignedIntTy;
}

std::string storedPointerType(const Program& program, const EntryArgument& argument) {
  const bool generic = argument.type->getPointeeType().getAddressSpace() == clang::LangAS::opencl_generic;
  return declare(
      program, generic ? pointerInto(program, argument.type, clang::LangAS::opencl_global) : valueType(argument.type));
}

std::string slotParameter(std::uint32_t slot) { return fmt::format("__rp_opaque_{}", slot); }

// One driver mistakes sampler flags that are passed as an argument for a handle, so they initialise a variable first.
std::string samplerName(std::size_t entry, const OpaqueOrigin& origin) {
  return fmt::format("__rp_sampler_{}_{}", entry, origin.number());
}

std::string valueOf(std::size_t entry, const OpaqueOrigin& origin) {
  if (origin.constant.empty()) return slotParameter(origin.slot);
  return origin.isFlags ? samplerName(entry, origin) : origin.constant;
}

// No expression can choose between images, so there is a call for each combination of them, from `position` on.
std::string callWithChoices(std::size_t entry, const std::string& callee, const std::vector<EntryArgument>& arguments,
                            std::vector<std::string> values, std::size_t position) {
  while (position < arguments.size() && arguments[position].choices.empty()) ++position;
  if (position == arguments.size()) return fmt::format("{}({});", callee, fmt::join(values, ", "));
  const std::string field = values[position];
  std::string cases;
  for (const OpaqueOrigin& origin : arguments[position].choices) {
    values[position] = valueOf(entry, origin);
    std::string call = callWithChoices(entry, callee, arguments, values, position + 1);
    if (arguments[position].choices.size() == 1) return call;
    cases += fmt::format("case {}U: {} break; ", origin.number(), call);
  }
  return fmt::format("switch ({}) {{ {}}}", field, cases);
}

}  // namespace

ParameterKind EntryArgument::kind() const {
  if (!choices.empty()) return ParameterKind::Opaque;
  if (!type->isPointerType()) return ParameterKind::Value;
  return type->getPointeeType().getAddressSpace() == clang::LangAS::opencl_local ? ParameterKind::Local
                                                                                 : ParameterKind::Buffer;
}

std::string entryName(std::size_t entry) { return fmt::format("__rp_entry_{}", entry); }
std::string inlinedName(std::size_t entry) { return fmt::format("__rp_inlined_{}", entry); }
std::string regionName(std::size_t entry) { return fmt::format("__rp_region_{}", entry); }
std::string elementName(std::size_t entry) { return fmt::format("__rp_element_{}", entry); }
std::string argumentStructName(std::size_t entry) { return fmt::format("__rp_arguments_{}", entry); }
std::string fieldName(std::size_t argument) { return fmt::format("a{}", argument); }

std::string defineArgumentStruct(const Program& program, std::size_t entry,
                                 const std::vector<EntryArgument>& arguments) {
  // The widest first, so that records hold no padding.
  std::vector<std::size_t> order(arguments.size());
  std::iota(order.begin(), order.end(), 0);
  const auto alignment = [&](std::size_t i) {
    return program.context().getTypeAlign(fieldType(program, arguments[i]));
  };
  llvm::sort(order,
             [&](std::size_t a, std::size_t b) { return std::pair(alignment(b), a) < std::pair(alignment(a), b); });
  std::string fields = arguments.empty() ? " uint unused;" : "";
  for (const std::size_t i : order)
    fields += " " + declare(program, fieldType(program, arguments[i]), fieldName(i)) + ";";
  return fmt::format("typedef struct {{{} }} {};\n", fields, argumentStructName(entry));
}

std::string fieldValue(const Program& program, const EntryArgument& argument, const std::string& value) {
  if (argument.kind() == ParameterKind::Value) return value;
  return fmt::format("(size_t)({}){}", storedPointerType(program, argument), value);
}

std::string unpack(const Program& program, const EntryArgument& argument, std::size_t position) {
  std::string field = fmt::format("{}->{}", kArgumentsParameter.data(), fieldName(position));
  switch (argument.kind()) {
    case ParameterKind::Buffer:
      return fmt::format("({})(size_t){}", storedPointerType(program, argument), field);
    case ParameterKind::Local:
      return fmt::format("({})(__rp_local_memory(__rp) + {})", storedPointerType(program, argument), field);
    default:
      return field;
  }
}

std::string defineEntry(const Program& program, Module& module, std::size_t entry, const std::string& callee,
                        const std::vector<EntryArgument>& arguments, const std::vector<std::string>& constants) {
  std::vector<std::uint32_t>& slots = module.entries[entry].opaqueSlots;
  std::string slotParameters;
  std::set<std::string> samplers;
  std::vector<std::string> values;
  for (const auto& [position, argument] : llvm::enumerate(arguments)) {
    values.push_back(unpack(program, argument, position));
    for (const OpaqueOrigin& origin : argument.choices) {
      if (origin.isFlags) {
        samplers.insert(fmt::format("constant sampler_t {} = {}; ", samplerName(entry, origin), origin.constant));
      }
      if (!origin.constant.empty() || llvm::is_contained(slots, origin.slot)) continue;
      slots.push_back(origin.slot);
      slotParameters += fmt::format(", {} {}", module.opaqueTypes[origin.slot], slotParameter(origin.slot));
    }
  }
  llvm::append_range(values, constants);
  return fmt::format("{}void {}(private const {}* {}{}) {{ {} }}\n", fmt::join(samplers, ""), entryName(entry),
                     argumentStructName(entry), kArgumentsParameter.data(), slotParameters,
                     callWithChoices(entry, callee, arguments, values, 0));
}

void readArgumentLayout(const Program& program, std::size_t index, Entry& entry) {
  const clang::ASTContext& context = program.context();
  const clang::QualType type = program.function(entryName(index))->getParamDecl(0)->getType()->getPointeeType();
  entry.argumentBytes = context.getTypeSizeInChars(type).getQuantity();
  entry.argumentAlignment = context.getTypeAlignInChars(type).getQuantity();
  for (const clang::FieldDecl* field : type->getAsRecordDecl()->fields()) {
    for (auto&& [position, parameter] : llvm::enumerate(entry.parameters)) {
      if (field->getName() != fieldName(position)) continue;
      parameter.offset = context.getFieldOffset(field) / context.getCharWidth();
      parameter.size = context.getTypeSizeInChars(field->getType()).getQuantity();
    }
  }
}

}  // namespace reprise::compiler
