// Writes a run as the executor takes it.
#pragma once

#include "backend/fusion.hpp"
#include "executor/batch.hpp"
#include "graph/run.hpp"

namespace reprise::backend {

// The run starts with an iteration, and each of its nodes has an entry. Where the body has too many buffers or too much
// local memory, the batch is what fits of the first iteration, which may be nothing.
executor::Batch pack(const graph::Run& run, const Fusion& fusion, const executor::ExecutorLayout& layout);

}  // namespace reprise::backend
