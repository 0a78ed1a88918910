// What became of a batch.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string>
#include <vector>

namespace reprise::executor {

// What kernels enqueued. It is filled in only under REPRISE_REPORT or REPRISE_TRACE.
struct Statistics {
  std::vector<std::uint64_t> children;  // For each entry.
  std::uint32_t depth = 0;
  std::uint64_t peakBytes = 0;
  std::uint64_t leakedEvents = 0;

  // Under REPRISE_TRACE, for the host's launches and their descendants. Ids start at 1; a root's parent is 0.
  struct Span {
    std::uint32_t entry, id, parent, depth;
    std::uint64_t started, ended;  // Nanoseconds since the run began: when it became ready, and when its round ended.
  };
  std::vector<Span> spans;
  std::uint64_t droppedSpans = 0;
};

struct Outcome {
  cl_int status = CL_COMPLETE;  // Or the negative status for the host's event.
  std::string message;          // The cause of a failure, for the user.
  std::uint64_t iterations = 0;
  Statistics statistics;
};

}  // namespace reprise::executor
