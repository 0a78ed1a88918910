#pragma once

#include "runtime/programs/user_program.hpp"

namespace reprise::runtime {

// Lowers and builds the executables of all devices together, since a kernel comes from one driver program whatever its
// device. Returns the status for clBuildProgram. After a failure, each device has the log.
cl_int buildLowered(cl_context context, ProgramState& state);

// What the driver is given for a program with one device.
std::string loweredSource(const ProgramSource& programSource, const std::shared_ptr<const Module>& module,
                          cl_device_id device);

}  // namespace reprise::runtime
