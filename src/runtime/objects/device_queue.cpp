#include "runtime/objects/device_queue.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "driver/calls.hpp"
#include "driver/capabilities.hpp"
#include "driver/execution_traits.hpp"
#include "driver/info.hpp"
#include "runtime/features.hpp"
#include "support/log.hpp"

namespace reprise::runtime {
namespace {

struct Defaults {
  std::recursive_mutex mutex;  // Guards `queues`, and keeps the driver's defaults in step with them.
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

// CL_CONTEXT_DEVICES may list a sub-device's parent in its place, so the driver is asked for a host queue instead.
void requireMember(cl_context context, cl_device_id device) {
  driver::require(context != nullptr, CL_INVALID_CONTEXT, "the context is null");
  driver::require(device != nullptr, CL_INVALID_DEVICE, "the device is null");
  driver::createQueue(context, device);
}

// Null unless the driver advertises device enqueue: other drivers hang or end the process.
driver::Queue createInDriver(const DeviceQueue& queue) {
  if (!driver::capabilities(queue.device).features.deviceEnqueue) return {};
  const auto largest = driver::optionalDeviceInfo<cl_uint>(queue.device, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE);
  if (largest == 0) return {};
  std::vector<cl_queue_properties> list{CL_QUEUE_PROPERTIES, queue.properties};
  for (std::size_t i = 0; queue.list[i] != 0; i += 2) {
    // The application chose its size by the layer's limits.
    if (queue.list[i] == CL_QUEUE_SIZE) list.insert(list.end(), {CL_QUEUE_SIZE, std::min(queue.size, largest)});
  }
  list.push_back(0);
  cl_int status = CL_SUCCESS;
  auto created = driver::Queue::adopt(
      driver::api().clCreateCommandQueueWithProperties(queue.context.get(), queue.device, list.data(), &status));
  if (!created) {
    log(LogLevel::Info, "the driver refused a device queue (" + std::to_string(status) +
                            "), so this one serves only programs that are built from source");
  }
  return created;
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
  queue->inDriver = createInDriver(*queue);
  if (const auto obstacle = driver::whyNoExecutor(device); !obstacle.empty() && !queue->inDriver) {
    throw driver::Error(CL_INVALID_QUEUE_PROPERTIES, "this device has no device queues: " + obstacle);
  }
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
  const auto* const queue = find(handle);
  if (queue == nullptr || queue->context.get() != context || queue->device != device) {
    requireMember(context, device);
    driver::require(advertisedFeatures(driver::capabilities(device)).deviceEnqueue, CL_INVALID_OPERATION,
                    "the device has no device queues");
    throw driver::Error(CL_INVALID_COMMAND_QUEUE, "the queue is not a device queue of this context and device");
  }
  auto& defaults = immortal<Defaults>();
  const std::lock_guard lock(defaults.mutex);
  defaults.queues[{context, device}] = handle;
  // A driver that cannot replace its default queue keeps the first, which only foreign binaries see.
  if (queue->inDriver && driver::capabilities(device).version >= CL_MAKE_VERSION(2, 1, 0)) {
    driver::api().clSetDefaultDeviceCommandQueue(context, device, queue->inDriver.get());
  }
}

const DeviceQueue* DeviceQueue::inArgument(std::size_t size, const void* value) {
  if (size != sizeof(cl_command_queue) || value == nullptr || registry().changes() == 0) return nullptr;
  const void* handle = nullptr;
  std::memcpy(static_cast<void*>(&handle), value, size);
  return find(handle);
}

DeviceQueue::~DeviceQueue() {
  auto& defaults = immortal<Defaults>();
  const std::lock_guard lock(defaults.mutex);
  if (defaultOf(context.get(), device) == handle()) defaults.queues.erase({context.get(), device});
}

}  // namespace reprise::runtime
