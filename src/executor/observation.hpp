// Passes what the device counted in a run on to the report and the trace.
#pragma once

#include <span>

#include "executor/blueprint.hpp"
#include "executor/script.hpp"
#include "support/observe.hpp"

namespace reprise::executor {

void noteRun(const Blueprint& blueprint, std::uint32_t root, Script& script,
             std::span<const device::__rp_trace_row> rows, observe::Clock::time_point began);

}  // namespace reprise::executor
