// Runs a batch, and every launch that descends from it, to the end.
#pragma once

#include <cstdint>
#include <string>

#include "executor/batch.hpp"
#include "executor/executable.hpp"

namespace reprise::executor {

struct Outcome {
  cl_int status = CL_COMPLETE;  // Or the negative status for the host's event.
  std::string message;          // The cause of a failure, for the user.
  std::uint64_t iterations = 0;
};

// Owns an arena, which is allocated when first needed. It follows REPRISE_MEMORY and REPRISE_MODE.
class Executor {
 public:
  Executor(cl_context context, cl_device_id device);

  // Blocks until all is complete; one call at a time. `queue` is an in-order driver queue that nobody else submits to
  // meanwhile, and the batch follows what is already in it. Throws driver::Error if a driver call fails.
  Outcome run(const Executable& executable, const Batch& batch, cl_command_queue queue);
};

}  // namespace reprise::executor
