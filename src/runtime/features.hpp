// What the layer adds to a device. It advertises a feature only where all of it works.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "driver/capabilities.hpp"

namespace reprise::runtime {

// Why the layer cannot supply a feature on a device; empty if it can.
struct Obstacles {
  std::string deviceEnqueue;
  std::string genericPointers;
  std::string nonUniformGroups;
  std::string pipes;
};
Obstacles obstacles(const driver::Capabilities& device);

// What the driver and the layer advertise together.
driver::Features advertisedFeatures(const driver::Capabilities& device);

// The __opencl_c_* features that the application sees. Those of atomics follow the driver's queries: no portable code
// can order memory across a device.
std::vector<cl_name_version> languageFeatures(const driver::Capabilities& device);

// Whether only the layer makes this a device that builds all of OpenCL C 2.0.
bool completesLanguage20(const driver::Capabilities& device);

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
