// In a reduction, most work-items fail a test such as `if (lane < reach)` and then wait at the next barrier. A dry run
// of a region takes the path of such an idle work-item, without side effects. It returns the first idle local id.
#pragma once

#include "compiler/analysis/divergence.hpp"

namespace reprise::compiler {

// Text for a region function: its prologue, the exit where no work-item is idle, and the exit at the region's end.
constexpr const char* kDryRunStart = "uint __rp_busy = 0; ";
constexpr const char* kDryRunFindsWork = "if (__rp_dry_run) return ~0U; ";
constexpr const char* kDryRunEnd = "if (__rp_dry_run) return __rp_busy; ";

// Adds the dry-run paths to the body of an inlined entry. `rematerialised` variables are recomputed after each barrier.
// Returns the barriers after which a dry run cannot start, since it could not evaluate the code around them.
llvm::DenseSet<const clang::Stmt*> prepareDryRun(Program& program, const clang::FunctionDecl* function,
                                                 const Divergence& divergence, const VariableSet& rematerialised);

}  // namespace reprise::compiler
