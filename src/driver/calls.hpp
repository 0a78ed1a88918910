// The driver's calls as Reprise makes them for its own objects. Each throws Error if it fails.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "driver/handle.hpp"

namespace reprise::driver {

inline Queue createQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties = 0) {
  cl_int status = CL_SUCCESS;
  auto queue = Queue::adopt(api().clCreateCommandQueue(context, device, properties, &status));
  check(status, "clCreateCommandQueue");
  return queue;
}

inline Kernel createKernel(cl_program program, const std::string& name) {
  cl_int status = CL_SUCCESS;
  auto kernel = Kernel::adopt(api().clCreateKernel(program, name.c_str(), &status));
  check(status, "clCreateKernel");
  return kernel;
}

template <class Value>
void setArgument(cl_kernel kernel, std::size_t index, const Value& value) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression, bugprone-multi-level-implicit-pointer-conversion): handles are pointers.
  check(api().clSetKernelArg(kernel, index, sizeof(Value), &value), "clSetKernelArg");
}

inline void enqueueOneGroup(cl_command_queue queue, cl_kernel kernel, std::size_t items) {
  check(api().clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &items, 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
}

// Does not wait.
inline void upload(cl_command_queue queue, cl_mem to, std::size_t offset, std::span<const std::byte> bytes) {
  check(api().clEnqueueWriteBuffer(queue, to, CL_FALSE, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
        "clEnqueueWriteBuffer");
}

// Waits.
inline void download(cl_command_queue queue, cl_mem from, std::size_t offset, std::span<std::byte> bytes) {
  check(api().clEnqueueReadBuffer(queue, from, CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
}

}  // namespace reprise::driver
