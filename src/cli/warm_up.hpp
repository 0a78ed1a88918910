#pragma once

#include "runtime/programs/compile_service.hpp"

namespace reprise::cli {

// Makes the launch, and waits for it. The program must have argument information. The images and samplers that this
// creates are left for the end of the process. Throws driver::Error.
void warmUp(cl_context context, cl_device_id device, cl_program program, const runtime::WarmUp& launch);

}  // namespace reprise::cli
