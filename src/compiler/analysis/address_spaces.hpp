// Pointers' address spaces, and the casts between them.
#pragma once

#include <optional>

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

inline clang::LangAS pointeeSpace(clang::QualType type) {
  return type->isPointerType() ? type->getPointeeType().getAddressSpace() : clang::LangAS::Default;
}

inline bool isGeneric(clang::QualType type) { return pointeeSpace(type) == clang::LangAS::opencl_generic; }

bool isNull(const Program& program, const clang::Expr* pointer);

// For a cast between a named address space and the generic one, in either direction: the named space.
std::optional<clang::LangAS> namedSpaceOf(const Program& program, const clang::CastExpr* cast);

}  // namespace reprise::compiler
