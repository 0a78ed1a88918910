// The argument struct and the function that module.hpp promises for each entry.
#pragma once

#include <string>
#include <vector>

#include "compiler/analysis/opaque_origins.hpp"
#include "compiler/frontend/generated_names.hpp"
#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

// One parameter of the function that an entry calls.
struct EntryArgument {
  explicit EntryArgument(clang::QualType parameterType) : type(parameterType) {}
  [[nodiscard]] ParameterKind kind() const;

  clang::QualType type;
  std::vector<OpaqueOrigin> choices;  // Not empty for an opaque argument, whose field holds the number() of one.
};

std::string entryName(std::size_t entry);
std::string inlinedName(std::size_t entry);
std::string regionName(std::size_t entry);
std::string elementName(std::size_t entry);
std::string argumentStructName(std::size_t entry);
std::string fieldName(std::size_t argument);

std::string defineArgumentStruct(const Program& program, std::size_t entry,
                                 const std::vector<EntryArgument>& arguments);
// What to store in the field of a Value or Buffer argument.
std::string fieldValue(const Program& program, const EntryArgument& argument, const std::string& value);
// The reverse: the argument, from the struct that kArgumentsParameter points to.
std::string unpack(const Program& program, const EntryArgument& argument, std::size_t position);
// Also sets the entry's opaqueSlots. `callee` is given the `constants` after the arguments.
std::string defineEntry(const Program& program, Module& module, std::size_t entry, const std::string& callee,
                        const std::vector<EntryArgument>& arguments, const std::vector<std::string>& constants = {});

// Fills in the sizes and offsets, from a parse that has the struct.
void readArgumentLayout(const Program& program, std::size_t index, Entry& entry);

}  // namespace reprise::compiler
