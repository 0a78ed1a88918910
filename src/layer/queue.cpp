// Host queues are the driver's; device queues are wholly the layer's.
#include "layer/queue.hpp"

#include "capture/queue.hpp"
#include "driver/info.hpp"
#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "layer/reply.hpp"
#include "runtime/exit.hpp"
#include "runtime/objects/device_queue.hpp"

namespace reprise::layer {
namespace {

using capture::Queue;
using driver::api;
using runtime::DeviceQueue;

constexpr cl_command_queue_properties kOnDevice = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

// Takes no lock for a host queue.
DeviceQueue* deviceQueueOf(cl_command_queue handle) {
  return runtime::OwnHandle::isOwn(handle) ? DeviceQueue::find(handle) : nullptr;
}

cl_command_queue trackQueue(cl_command_queue queue, const cl_int& status) {
  driver::check(status, "The driver");
  Queue::track(queue);
  return queue;
}

cl_command_queue CL_API_CALL createCommandQueue(cl_context context, cl_device_id device,
                                                cl_command_queue_properties properties, cl_int* errorCode) {
  return guard("clCreateCommandQueue", errorCode, [&] {
    require((properties & kOnDevice) == 0, CL_INVALID_VALUE, "a device queue needs clCreateCommandQueueWithProperties");
    cl_int status = CL_SUCCESS;
    return trackQueue(api().clCreateCommandQueue(context, device, properties, &status), status);
  });
}

cl_command_queue CL_API_CALL createCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                              const cl_queue_properties* list, cl_int* errorCode) {
  return guard("clCreateCommandQueueWithProperties", errorCode, [&] {
    for (const auto* pair = list; pair != nullptr && pair[0] != 0; pair += 2) {
      if (pair[0] == CL_QUEUE_PROPERTIES && (pair[1] & kOnDevice) != 0)
        return DeviceQueue::create(context, device, list);
    }
    cl_int status = CL_SUCCESS;
    return trackQueue(api().clCreateCommandQueueWithProperties(context, device, list, &status), status);
  });
}

// A query of an event can give back a queue whose last reference the application had released.
cl_int CL_API_CALL retainCommandQueue(cl_command_queue queue) {
  return guard("clRetainCommandQueue", [&] {
    if (deviceQueueOf(queue) != nullptr && DeviceQueue::registry().retain(queue)) return;
    if (auto* const record = Queue::find(queue); record != nullptr && record->retainInLayer()) return;
    driver::check(api().clRetainCommandQueue(queue), "The driver");
    if (!Queue::registry().retain(queue)) Queue::track(queue);
  });
}

cl_int CL_API_CALL releaseCommandQueue(cl_command_queue queue) {
  return guard("clReleaseCommandQueue", [&] {
    if (auto* const record = Queue::find(queue); record != nullptr && record->releaseInLayer()) return CL_SUCCESS;
    const runtime::Waiting waiting;
    if (deviceQueueOf(queue) != nullptr) {
      DeviceQueue::registry().release(queue);
      return CL_SUCCESS;
    }
    const auto record = Queue::registry().release(queue);
    if (!record) return api().clReleaseCommandQueue(queue);
    // The driver flushes at a release, but sees the last one only when the record goes.
    record->flush();
    return CL_SUCCESS;
  });
}

cl_int answerForDeviceQueue(DeviceQueue& queue, cl_command_queue_info name, const Reply& reply) {
  switch (name) {
    case CL_QUEUE_CONTEXT:
      return reply.value<cl_context>(queue.context.get());
    case CL_QUEUE_DEVICE:
      return reply.value<cl_device_id>(queue.device);
    case CL_QUEUE_REFERENCE_COUNT:
      return reply.value<cl_uint>(DeviceQueue::registry().references(queue.handle()));
    case CL_QUEUE_PROPERTIES:
      return reply.value<cl_command_queue_properties>(queue.properties);
    case CL_QUEUE_PROPERTIES_ARRAY:
      return reply.array(queue.list);
    case CL_QUEUE_SIZE:
      return reply.value<cl_uint>(queue.size);
    case CL_QUEUE_DEVICE_DEFAULT:
      return reply.value<cl_command_queue>(DeviceQueue::defaultOf(queue.context.get(), queue.device));
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int CL_API_CALL getCommandQueueInfo(cl_command_queue handle, cl_command_queue_info name, size_t size, void* value,
                                       size_t* sizeReturned) {
  return guard("clGetCommandQueueInfo", [&] {
    const Reply reply{size, value, sizeReturned};
    if (auto* const own = deviceQueueOf(handle)) return answerForDeviceQueue(*own, name, reply);
    const auto* queue = Queue::find(handle);
    if (queue != nullptr && name == CL_QUEUE_REFERENCE_COUNT) {
      return reply.value<cl_uint>(driver::info<cl_uint>(api().clGetCommandQueueInfo, handle, name) +
                                  queue->referencesInLayer());
    }
    if (queue != nullptr && name == CL_QUEUE_DEVICE_DEFAULT) {
      return reply.value<cl_command_queue>(DeviceQueue::defaultOf(queue->info().context, queue->info().device));
    }
    return api().clGetCommandQueueInfo(handle, name, size, value, sizeReturned);
  });
}

cl_int CL_API_CALL setDefaultDeviceCommandQueue(cl_context context, cl_device_id device, cl_command_queue handle) {
  return guard("clSetDefaultDeviceCommandQueue", [&] { DeviceQueue::setDefault(context, device, handle); });
}

cl_int CL_API_CALL flushQueue(cl_command_queue queue) {
  return guard("clFlush", [&] { return Queue::of(queue).flush(); });
}

[[gnu::flatten]] cl_int CL_API_CALL finishQueue(cl_command_queue queue) {
  return guard("clFinish", [&] { return Queue::of(queue).finish(); });
}

}  // namespace

void* queueCreationWithProperties() { return reinterpret_cast<void*>(createCommandQueueWithProperties); }

void installQueue(cl_icd_dispatch& table) {
  runtime::OwnHandle::layerTable = &table;
  table.clCreateCommandQueue = createCommandQueue;
  table.clCreateCommandQueueWithProperties = createCommandQueueWithProperties;
  table.clRetainCommandQueue = retainCommandQueue;
  table.clReleaseCommandQueue = releaseCommandQueue;
  table.clGetCommandQueueInfo = getCommandQueueInfo;
  table.clSetDefaultDeviceCommandQueue = setDefaultDeviceCommandQueue;
  table.clFlush = flushQueue;
  table.clFinish = finishQueue;
}

}  // namespace reprise::layer
