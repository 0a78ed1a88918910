// A queue with CL_QUEUE_ON_DEVICE. To a lowered program it is only a name: launches wait in the executor's arena. A
// SPIR-V or vendor binary cannot be lowered, and enqueues to the driver's own queue, where the driver has one.
#pragma once

#include <vector>

#include "driver/handle.hpp"
#include "runtime/objects/own_handle.hpp"
#include "runtime/objects/registry.hpp"
#include "support/immortal.hpp"

namespace reprise::runtime {

struct DeviceQueue {
  static Registry<DeviceQueue>& registry() { return immortal<Registry<DeviceQueue>>(); }
  static DeviceQueue* find(const void* handle) { return registry().find(handle); }
  // `list` ends in 0. Asked for a second default queue, it retains the first.
  static cl_command_queue create(cl_context context, cl_device_id device, const cl_queue_properties* list);
  // Null if there is none.
  static cl_command_queue defaultOf(cl_context context, cl_device_id device);
  static void setDefault(cl_context context, cl_device_id device, cl_command_queue handle);
  // The queue that these arguments of clSetKernelArg name, or null.
  static const DeviceQueue* inArgument(std::size_t size, const void* value);

  DeviceQueue() = default;
  DeviceQueue(const DeviceQueue&) = delete;
  DeviceQueue& operator=(const DeviceQueue&) = delete;
  ~DeviceQueue();

  cl_command_queue handle() { return reinterpret_cast<cl_command_queue>(&object); }

  OwnHandle object;
  driver::Context context;
  driver::Queue inDriver;  // Null if the driver has no device enqueue of its own.
  cl_device_id device = nullptr;
  cl_command_queue_properties properties = 0;
  cl_uint size = 0;
  std::vector<cl_queue_properties> list;
};

}  // namespace reprise::runtime
