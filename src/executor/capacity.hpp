// What the executor can do on a device, for programs and people who ask before they launch.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string>

#include "module/module.hpp"
#include "support/settings.hpp"

namespace reprise::executor {

struct Capacity {
  std::uint32_t bytesPerLaunch = 0;   // The same for all of a module's children, with all overhead.
  std::uint64_t pendingLaunches = 0;  // Within REPRISE_MEMORY.
};

// For a module in which some entry uses the runtime.
Capacity capacity(cl_device_id device, const Module& module);

// Empty if forcing the mode really runs it.
std::string whyModeIsUnavailable(cl_device_id device, Mode mode);

}  // namespace reprise::executor
