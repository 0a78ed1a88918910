// In a reduction, most work-items fail a test such as `if (lane < reach)` and then wait at the next barrier. A trial
// run of a stretch follows such a work-item and changes nothing. It returns the local id from which all are idle.
#pragma once

#include "compiler/analysis/uniformity.hpp"

namespace reprise::compiler {

// What a stretch function starts with, and what ends its trial where every work-item has work, or at the stretch's end.
constexpr const char* kTrialStart = "uint __rp_busy = 0; ";
constexpr const char* kTrialFindsWork = "if (__rp_trial) return ~0U; ";
constexpr const char* kTrialEnd = "if (__rp_trial) return __rp_busy; ";

// Edits the body of a flat function for the trial. `stable` variables are computed again after each barrier.
// Returns the barriers that a trial cannot start from, since it would come to a loop's test that it cannot make.
llvm::DenseSet<const clang::Stmt*> prepareTrial(Program& program, const clang::FunctionDecl* function,
                                                const Divergence& divergence, const VariableSet& stable);

}  // namespace reprise::compiler
