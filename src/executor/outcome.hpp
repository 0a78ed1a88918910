// What became of a batch.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string>

namespace reprise::executor {

struct Outcome {
  cl_int status = CL_COMPLETE;  // Or the negative status for the host's event.
  std::string message;          // The cause of a failure, for the user.
  std::uint64_t iterations = 0;
  bool flagIsSet = false;  // The last of them left the loop's flag set.
  bool allInLine = false;  // The executor's own work-groups ran every launch straight from the script.
};

}  // namespace reprise::executor
