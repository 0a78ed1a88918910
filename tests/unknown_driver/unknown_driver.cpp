// A layer, loaded beneath Reprise, that makes the driver one that Reprise has never seen. It has no 64-bit atomics,
// and ROCm's rule: a work-group above the device's limit is only for a kernel with reqd_work_group_size.
#include <array>
#include <atomic>

#include "tests/support/mock_layer.hpp"

extern "C" {
[[gnu::visibility("default")]] std::atomic<int> contextsCreated;
}

namespace {

using reprise::layer::Reply;
using reprise::test::below;

constexpr size_t kLargestGroup = 256;

cl_int getPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void* value, size_t* sizeOut) {
  if (name == CL_PLATFORM_NAME || name == CL_PLATFORM_VERSION) return Reply{size, value, sizeOut}.text("OpenCL 3.0 X");
  return below.clGetPlatformInfo(platform, name, size, value, sizeOut);
}

cl_int getDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* sizeOut) {
  const Reply reply{size, value, sizeOut};
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) return reply.value<size_t>(kLargestGroup);
  if (name == CL_DEVICE_EXTENSIONS) return reply.text("cl_khr_byte_addressable_store");
  if (name == CL_DEVICE_EXTENSIONS_WITH_VERSION) return CL_INVALID_VALUE;
  return below.clGetDeviceInfo(device, name, size, value, sizeOut);
}

cl_int enqueueKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, cl_uint waitCount, const cl_event* waitList,
                     cl_event* event) {
  std::array<size_t, 3> required{};
  below.clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof(required), &required,
                                 nullptr);
  if (local != nullptr && local[0] > kLargestGroup && required[0] == 0) return CL_INVALID_WORK_GROUP_SIZE;
  return below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waitCount, waitList, event);
}

}  // namespace

void reprise::test::installMock(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = getPlatformInfo;
  table.clGetDeviceInfo = getDeviceInfo;
  table.clEnqueueNDRangeKernel = enqueueKernel;
  table.clCreateContext = [](auto... arguments) {
    ++contextsCreated;
    return below.clCreateContext(arguments...);
  };
}
