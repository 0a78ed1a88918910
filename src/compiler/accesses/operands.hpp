// Which parameters a kernel touches only at the index of its element.
#pragma once

#include "compiler/accesses/coverage.hpp"

namespace reprise::compiler {

struct Operands {
  std::string whyNone;
  ElementWise description;
  std::vector<clang::QualType> types;  // Of each operand's elements.
  // The operand that each `p[i]`, `*p` or `p->m` stands for, and the one that each assignment writes.
  llvm::DenseMap<const clang::Stmt*, std::size_t> elements;
  llvm::DenseMap<const clang::Stmt*, std::size_t> writers;
};

Operands findOperands(const Program& program, const Entry& entry, const Trace& trace, const Coverage& coverage,
                      Symbols& symbols);

}  // namespace reprise::compiler
