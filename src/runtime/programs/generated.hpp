// Generates OpenCL C from lowered modules, and builds it in this process.
#pragma once

#include <string>

#include "driver/handle.hpp"
#include "executor/generator.hpp"

namespace reprise::runtime {

struct Generated {
  driver::Program program;
  driver::ExecutionTraits traits;  // What its source was generated with.
};

// With the device's fastest traits, or with portable ones if the driver refuses those. Throws driver::Error with the
// build log.
Generated buildModules(cl_context context, cl_device_id device, const executor::Modules& modules, executor::Parts parts,
                       const std::string& options);

}  // namespace reprise::runtime
