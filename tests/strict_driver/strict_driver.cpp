#include "tests/strict_driver/strict_driver.hpp"

#include <CL/cl_layer.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "layer/reply.hpp"

extern "C" {
[[gnu::visibility("default")]] reprise::test::DriverDeviceQueues deviceQueues;
}

namespace {

using reprise::layer::Reply;
using reprise::test::DriverDeviceQueues;

cl_icd_dispatch below{};
cl_icd_dispatch strict{};

cl_int getDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* sizeOut) {
  const Reply reply{size, value, sizeOut};
  if (name == CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE) return reply.value<cl_uint>(DriverDeviceQueues::kLargest);
  if (name != CL_DEVICE_OPENCL_C_FEATURES) return below.clGetDeviceInfo(device, name, size, value, sizeOut);
  return reply.value<cl_name_version>({CL_MAKE_VERSION(3, 0, 0), "__opencl_c_device_enqueue"});
}

// A host queue stands in for a device queue.
cl_command_queue createQueue(cl_context context, cl_device_id device, const cl_queue_properties* list, cl_int* status) {
  std::map<cl_queue_properties, cl_queue_properties> given;
  for (const auto* pair = list; pair != nullptr && *pair != 0; pair += 2) given[pair[0]] = pair[1];
  const auto flags = given[CL_QUEUE_PROPERTIES];
  if ((flags & CL_QUEUE_ON_DEVICE) == 0) return below.clCreateCommandQueueWithProperties(context, device, list, status);
  *status = CL_INVALID_VALUE;
  if (given[CL_QUEUE_SIZE] > DriverDeviceQueues::kLargest) return nullptr;
  deviceQueues.newest = below.clCreateCommandQueueWithProperties(context, device, nullptr, status);
  if ((flags & CL_QUEUE_ON_DEVICE_DEFAULT) != 0) deviceQueues.byDefault = deviceQueues.newest;
  return deviceQueues.newest;
}

// Of a program from a binary; -1 for any other.
int changeReferences(cl_program program, int change, bool isNew = false) {
  static std::mutex mutex;
  static std::map<cl_program, int> references;
  const std::lock_guard lock(mutex);
  if (isNew) references[program] = 0;
  return references.contains(program) ? references[program] += change : -1;
}

void refuseReleasedPrograms() {
  strict.clCreateProgramWithBinary = [](auto... arguments) {
    auto* const program = below.clCreateProgramWithBinary(arguments...);
    changeReferences(program, 1, true);
    return program;
  };
  strict.clRetainProgram = [](cl_program program) {
    changeReferences(program, 1);
    return below.clRetainProgram(program);
  };
  // The object is kept, so that its handle never means another.
  strict.clReleaseProgram = [](cl_program program) {
    return changeReferences(program, -1) == 0 ? CL_SUCCESS : below.clReleaseProgram(program);
  };
  strict.clCreateKernel = [](cl_program program, const char* name, cl_int* status) {
    return below.clCreateKernel(changeReferences(program, 0) == 0 ? nullptr : program, name, status);
  };
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* sizeOut) {
  if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return Reply{size, value, sizeOut}.value<cl_layer_api_version>(CL_LAYER_API_VERSION_100);
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* countOut,
                                                  const cl_icd_dispatch** table) {
  *countOut = std::min<cl_uint>(count, sizeof(below) / sizeof(void*));
  std::memcpy(&below, target, *countOut * sizeof(void*));
  *table = &(strict = below);
  strict.clGetDeviceInfo = getDeviceInfo;
  strict.clCreateCommandQueueWithProperties = createQueue;
  strict.clSetDefaultDeviceCommandQueue = [](cl_context, cl_device_id, cl_command_queue queue) {
    deviceQueues.byDefault = queue;
    return CL_SUCCESS;
  };
  refuseReleasedPrograms();
  return CL_SUCCESS;
}
}
