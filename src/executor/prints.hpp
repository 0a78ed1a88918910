// The host's side of cl/prints.cl. `trace` is the buffer of the trace's rows, which the prints follow.
#pragma once

#include <cstddef>

#include "executor/executable.hpp"

namespace reprise::executor {

std::size_t traceAndPrintBytes(const ExecutorLayout& layout);
void clearPrints(const ExecutorLayout& layout, cl_mem trace, cl_command_queue queue);
// Blocks until the driver has printed all, and then clears.
void printWhatWasKept(const Executable& executable, cl_mem trace, cl_command_queue queue);

}  // namespace reprise::executor
