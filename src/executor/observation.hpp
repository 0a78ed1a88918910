// Passes what the device counted in a run on to the report and the trace.
#pragma once

#include <span>

#include "executor/command_list.hpp"
#include "executor/executor_layout.hpp"
#include "support/observe.hpp"

namespace reprise::executor {

void noteRun(const ExecutorLayout& layout, std::uint32_t root, CommandList& commandList,
             std::span<const device::__rp_trace_row> rows, observe::Clock::time_point began);

}  // namespace reprise::executor
