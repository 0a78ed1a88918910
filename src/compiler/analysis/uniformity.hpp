// Whether all work-items of a group reach each barrier together.
#pragma once

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

inline bool isBarrier(llvm::StringRef builtin) { return builtin == "barrier" || builtin == "work_group_barrier"; }

// A barrier that some work-items of a group may reach and others not, or null. `entry` reaches no recursive function.
const clang::Stmt* findDivergentBarrier(const Program& program, const clang::FunctionDecl* entry);

}  // namespace reprise::compiler
