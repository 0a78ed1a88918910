// Driver calls that create and build the layer's own programs.
#pragma once

#include <string>
#include <vector>

#include "driver/handle.hpp"

namespace reprise::runtime {

using Devices = std::vector<cl_device_id>;

driver::Program programFromSource(cl_context context, const std::string& source);
// Throws driver::Error with the build log.
void buildInDriver(cl_program program, const Devices& devices, const std::string& options);
// Creates and builds it. Null if the driver refuses the binary.
driver::Program loadBinary(cl_context context, cl_device_id device, const std::string& binary,
                           const std::string& options);
// Empty if the program has none for the device.
std::string driverBinary(cl_program program, cl_device_id device);
// Runs one work-item of a kernel whose only argument is `buffer`, then reads the buffer's first `readBytes`.
std::string runOnce(cl_context context, cl_device_id device, cl_program program, const char* kernelName, cl_mem buffer,
                    std::size_t readBytes);

}  // namespace reprise::runtime
