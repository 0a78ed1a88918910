// Turns modules into the source that the driver builds.
#pragma once

#include <string>

#include "executor/device_sources.hpp"
#include "executor/executor_layout.hpp"

namespace reprise::executor {

struct Parts {
  bool userKernels = false;     // Module::kernelSource, of a single module.
  bool executor = false;        // The kernels that an Executable needs.
  bool detailedErrors = false;  // enqueue_kernel returns the CLK_* codes that -g promises.
  // An executor that is quick to compile: it lacks what only buys speed. The full one can take over its run at any
  // return to the host.
  bool starter = false;
  const DeviceSources::Form* form = nullptr;  // Other kernels over the same entries, in place of the executor.
};

// The result builds as OpenCL C 1.2 or later; the modules decide which version it needs. Throws driver::Error if
// the traits have an obstacle to the parts.
std::string generateSource(const Modules& modules, const driver::ExecutionTraits& traits, Parts parts);

}  // namespace reprise::executor
