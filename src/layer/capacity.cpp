// cl_reprise_capacity.
#include "executor/capacity.hpp"

#include <reprise/cl_reprise_capacity.h>

#include <algorithm>

#include "layer/areas.hpp"
#include "layer/extensions.hpp"
#include "layer/guard.hpp"
#include "runtime/programs/build.hpp"

namespace reprise::layer {
namespace {

cl_int CL_API_CALL getLaunchCapacity(cl_program program, cl_device_id device, cl_launch_capacity_reprise* answer) {
  return guard("clGetLaunchCapacityREPRISE", [&] {
    require(answer != nullptr, CL_INVALID_VALUE, "there is no place for the answer");
    require(program != nullptr, CL_INVALID_PROGRAM, "the program is null");
    require(device != nullptr, CL_INVALID_DEVICE, "the device is null");
    const auto build = runtime::findBuild(program, device);
    require(build != nullptr, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for the device");
    const Module* module = build->lowered();
    require(module != nullptr && std::ranges::any_of(module->entries, &Entry::usesRuntime), CL_INVALID_OPERATION,
            "the program enqueues nothing");
    const auto capacity = executor::capacity(device, *module);
    *answer = {settings().memory, capacity.bytesPerLaunch, capacity.pendingLaunches};
  });
}

}  // namespace

void installCapacity(cl_icd_dispatch& /*table*/) {
  addExtension({.name = CL_REPRISE_CAPACITY_EXTENSION_NAME,
                .version = CL_MAKE_VERSION(1, 0, 0),
                .functions = {{"clGetLaunchCapacityREPRISE", reinterpret_cast<void*>(&getLaunchCapacity)}},
                .hides = {}});
}

}  // namespace reprise::layer
