#include "runtime/objects/device_queue.hpp"

#include <algorithm>
#include <map>

#include "driver/info.hpp"
#include "runtime/features.hpp"

namespace reprise::runtime {
namespace {

struct Defaults {
  std::recursive_mutex mutex;
  std::map<std::pair<cl_context, cl_device_id>, cl_command_queue> queues;
};

void readProperties(DeviceQueue& queue, const cl_queue_properties* list) {
  constexpr cl_command_queue_properties kKnown = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE |
                                                 CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
  queue.size = kPreferredDeviceQueueBytes;
  for (; list[0] != 0; list += 2) {
    queue.list.insert(queue.list.end(), list, list + 2);
    if (list[0] == CL_QUEUE_PROPERTIES) {
      queue.properties = list[1];
    } else if (list[0] != CL_QUEUE_SIZE) {
      throw driver::Error(CL_INVALID_VALUE, "a device queue takes only CL_QUEUE_PROPERTIES and CL_QUEUE_SIZE");
    } else if (list[1] > kMaxDeviceQueueBytes) {
      throw driver::Error(CL_INVALID_VALUE, "CL_QUEUE_SIZE is above CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE");
    } else if (list[1] != 0) {
      queue.size = list[1];
    }
  }
  queue.list.push_back(0);
  if ((queue.properties & ~kKnown) != 0) throw driver::Error(CL_INVALID_VALUE, "a queue property is unknown");
  if ((queue.properties & CL_QUEUE_ON_DEVICE) == 0 ||
      (queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0) {
    throw driver::Error(CL_INVALID_VALUE,
                        "a device queue needs CL_QUEUE_ON_DEVICE and CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
  }
}

void requireMember(cl_context context, cl_device_id device) {
  const auto devices =
      driver::info<std::vector<cl_device_id>>(driver::api().clGetContextInfo, context, CL_CONTEXT_DEVICES);
  driver::require(std::ranges::count(devices, device) != 0, CL_INVALID_DEVICE, "the device is not the context's");
}

}  // namespace

cl_command_queue DeviceQueue::create(cl_context context, cl_device_id device, const cl_queue_properties* list) {
  requireMember(context, device);
  const auto queue = std::make_shared<DeviceQueue>();
  readProperties(*queue, list);
  queue->context = driver::Context::retain(context);
  queue->device = device;
  const bool isDefault = (queue->properties & CL_QUEUE_ON_DEVICE_DEFAULT) != 0;
  const std::lock_guard lock(immortal<Defaults>().mutex);
  if (auto* const first = defaultOf(context, device); isDefault && registry().retain(first)) return first;
  registry().add(queue->handle(), queue);
  if (isDefault) setDefault(context, device, queue->handle());
  return queue->handle();
}

cl_command_queue DeviceQueue::defaultOf(cl_context context, cl_device_id device) {
  auto& defaults = immortal<Defaults>();
  const std::lock_guard lock(defaults.mutex);
  const auto found = defaults.queues.find({context, device});
  return found == defaults.queues.end() ? nullptr : found->second;
}

void DeviceQueue::setDefault(cl_context context, cl_device_id device, cl_command_queue handle) {
  requireMember(context, device);
  const auto* const queue = find(handle);
  driver::require(queue != nullptr && queue->context.get() == context && queue->device == device,
                  CL_INVALID_COMMAND_QUEUE, "the queue is not a device queue of this context and device");
  auto& defaults = immortal<Defaults>();
  const std::lock_guard lock(defaults.mutex);
  defaults.queues[{context, device}] = handle;
}

DeviceQueue::~DeviceQueue() {
  auto& defaults = immortal<Defaults>();
  const std::lock_guard lock(defaults.mutex);
  if (defaultOf(context.get(), device) == handle()) defaults.queues.erase({context.get(), device});
}

}  // namespace reprise::runtime
