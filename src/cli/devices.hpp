// OpenCL for the subcommands that use it. The loader is opened only then, so that the others work without one.
#pragma once

#include <vector>

#include "cli/loader.hpp"
#include "driver/handle.hpp"

namespace reprise::cli {

// Points driver::api() at the loader, and so at the layer if the environment names it. Lists every platform's devices.
std::vector<cl_device_id> openDevices(const std::string& loader = kLoaderName);

struct Session {
  // Numbers count through openDevices(). Throws if there is no such device.
  explicit Session(unsigned deviceNumber);

  cl_device_id device = nullptr;
  driver::Context context;
};

}  // namespace reprise::cli
