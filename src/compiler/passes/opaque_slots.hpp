// Slots, for the kernel parameters that no record can hold.
#pragma once

#include "compiler/passes/lowering.hpp"

namespace reprise::compiler {

// The type of a slot for any `constant` pointer.
constexpr std::string_view kConstantPointerSlot = "constant void*";

inline bool isConstantPointer(clang::QualType type) {
  return type->isPointerType() && type->getPointeeType().getAddressSpace() == clang::LangAS::opencl_constant;
}

// The first slot from `first` on that has this type. It adds one if there is none.
std::uint32_t slotOfType(const Program& program, Module& module, clang::QualType type, std::uint32_t first = 0);

}  // namespace reprise::compiler
