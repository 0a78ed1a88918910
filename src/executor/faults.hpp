// Turns the device's record of a failure into a status and a message.
#pragma once

#include "executor/device_layout.hpp"
#include "executor/executor_layout.hpp"
#include "executor/outcome.hpp"

namespace reprise::executor {

// Leaves the outcome as it is if nothing failed. `root` is the entry that the host launched.
void explainFault(const ExecutorLayout& layout, const device::__rp_counters& counters, std::uint32_t root,
                  Outcome& outcome);

}  // namespace reprise::executor
