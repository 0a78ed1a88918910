// No specification says that a running kernel and the host see each other's writes, so each driver must show it.
#pragma once

#include "backend/live/ring.hpp"

namespace reprise::backend::live {

// The cache remembers the answer for the device and driver version. Throws driver::Error unless it is a pass.
void requireSelfTestPass(cl_context context, cl_device_id device, const std::shared_ptr<Program>& program, Ring& ring);

}  // namespace reprise::backend::live
