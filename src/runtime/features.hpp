// What the layer adds to every device.
#pragma once

#include <cstddef>
#include <vector>

#include "driver/capabilities.hpp"

namespace reprise::runtime {

// The __opencl_c_* features that the application sees. Those of atomics stay the driver's: no portable code can
// order memory across a device.
std::vector<cl_name_version> languageFeatures(const driver::Capabilities& device);

// Device queries need numbers, but only REPRISE_MEMORY bounds the queues and events.
constexpr cl_uint kPreferredDeviceQueueBytes = 16U << 20;
constexpr cl_uint kMaxDeviceQueueBytes = 1U << 30;
constexpr cl_uint kMaxDeviceQueues = 64;  // Few enough to pass to one kernel. More can be created.
constexpr cl_uint kMaxDeviceEvents = 1U << 24;

constexpr cl_uint kMaxPipeArguments = 16;
constexpr cl_uint kMaxPipeReservations = 1;
constexpr cl_uint kMaxPipePacketBytes = 1024;

std::size_t maxVariableBytes(cl_device_id device);

}  // namespace reprise::runtime
