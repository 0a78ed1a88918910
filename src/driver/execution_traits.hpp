// How the executor should use a device.
#pragma once

#include <CL/cl.h>

namespace reprise::driver {

struct ExecutionTraits {};

const ExecutionTraits& executionTraits(cl_device_id device);

}  // namespace reprise::driver
