// Generates OpenCL C from lowered modules, and builds it.
#pragma once

#include <memory>
#include <string>

#include "driver/handle.hpp"
#include "executor/executable.hpp"
#include "executor/generator.hpp"

namespace reprise::runtime {

// For a program with the user's kernels, whose parameters the layer asks about.
inline constexpr const char* kArgumentInfo = " -cl-kernel-arg-info";

struct Generated {
  driver::Program program;
  std::shared_ptr<const executor::Executable> executable;  // Null without Parts::executor.
};

// With the device's fastest traits, or with portable ones if the driver refuses those. Where the full executor is slow
// to compile and not in the cache, a starter serves until it is built in the background. Throws driver::Error with the
// build log.
Generated buildModules(cl_context context, cl_device_id device, const executor::Modules& modules, executor::Parts parts,
                       const std::string& options);

}  // namespace reprise::runtime
