// Runs a sequence: one driver call for each command until the fused form is ready, and in the executor from then on.
#pragma once

#include "runtime/commands/repetition.hpp"
#include "runtime/commands/sequence.hpp"

namespace reprise::runtime::commands {

executor::Outcome play(const Sequence& sequence, const Repetition& repetition, Progress& progress,
                       const JobContext& context);

}  // namespace reprise::runtime::commands
