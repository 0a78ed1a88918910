// Work that takes a command's place in a queue, and may block the thread that runs it.
#pragma once

#include <CL/cl.h>

#include <functional>

#include "executor/outcome.hpp"

namespace reprise::executor {
class Executor;
}

namespace reprise::runtime {

struct JobContext {
  cl_command_queue queue;  // The layer's own, and in order. The job ends when what it has enqueued here does.
  executor::Executor& executor;
};

using Job = std::function<executor::Outcome(const JobContext&)>;

}  // namespace reprise::runtime
