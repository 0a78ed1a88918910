// Turns modules into the source that the driver builds.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "driver/execution_traits.hpp"
#include "module/module.hpp"

namespace reprise::executor {

// Several modules need different prefixes, and none of them may use the runtime, opaque slots or variables.
using Modules = std::vector<std::shared_ptr<const Module>>;

struct Parts {
  bool userKernels = false;  // Module::kernelSource, of a single module.
  bool executor = false;     // The kernels that an Executable needs.
  bool detailedErrors = false;  // enqueue_kernel returns the CLK_* codes that -g promises.
};

// The result builds as OpenCL C 1.2 or later; the modules decide which version it needs.
std::string generateSource(const Modules& modules, const driver::ExecutionTraits& traits, Parts parts);

}  // namespace reprise::executor
