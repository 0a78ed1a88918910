// What the layer adds to every device.
#pragma once

#include <cstddef>
#include <vector>

#include "driver/capabilities.hpp"

namespace reprise::runtime {

// Device queries, and the __opencl_c_* macros of a build, report these or the driver's own. The specification lets
// no device have device enqueue without generic pointers and program-scope variables.
constexpr driver::Features kSuppliedFeatures{
    .deviceEnqueue = true,
    .genericPointers = true,
    .programScopeVariables = true,
    .nonUniformGroups = true,
    .workGroupFunctions = true,
    .deviceAtomics = false,
    .pipes = true,
};

// The __opencl_c_* features that the application sees.
std::vector<cl_name_version> languageFeatures(const driver::Capabilities& device);

// Device queries need numbers, but only REPRISE_MEMORY bounds the queues and events.
constexpr cl_uint kPreferredDeviceQueueBytes = 16U << 20;
constexpr cl_uint kMaxDeviceQueueBytes = 1U << 30;
constexpr cl_uint kMaxDeviceQueues = 1U << 16;
constexpr cl_uint kMaxDeviceEvents = 1U << 24;

constexpr cl_uint kMaxPipeArguments = 16;
constexpr cl_uint kMaxPipeReservations = 1;
constexpr cl_uint kMaxPipePacketBytes = 1024;

std::size_t maxVariableBytes(cl_device_id device);

}  // namespace reprise::runtime
