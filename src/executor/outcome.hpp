// What became of a batch.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string>

namespace reprise::executor {

struct Outcome {
  cl_int status = CL_COMPLETE;  // Or the negative status for the host's event.
  std::string message;          // The cause of a failure, for the user.
  std::uint64_t launches = 0;   // The host's that have ended, in all iterations.
  bool flagIsSet = false;       // The last iteration left the loop's flag set.
};

}  // namespace reprise::executor
