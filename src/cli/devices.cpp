#include "cli/devices.hpp"

#include <stdexcept>

#include "support/os/libraries.hpp"

namespace reprise::cli {
namespace {

using driver::api;

void bindLoader(const std::string& file) {
  const os::Library loader(file);
#define REPRISE_BIND(name) api().name = reinterpret_cast<decltype(api().name)>(loader.symbol(#name))
  REPRISE_BIND(clGetPlatformIDs);
  REPRISE_BIND(clGetPlatformInfo);
  REPRISE_BIND(clGetExtensionFunctionAddressForPlatform);
  REPRISE_BIND(clGetDeviceIDs);
  REPRISE_BIND(clGetDeviceInfo);
  REPRISE_BIND(clCreateContext);
  REPRISE_BIND(clRetainContext);
  REPRISE_BIND(clReleaseContext);
  REPRISE_BIND(clGetContextInfo);
  REPRISE_BIND(clCreateCommandQueue);
  REPRISE_BIND(clCreateCommandQueueWithProperties);
  REPRISE_BIND(clRetainCommandQueue);
  REPRISE_BIND(clReleaseCommandQueue);
  REPRISE_BIND(clGetCommandQueueInfo);
  REPRISE_BIND(clCreateBuffer);
  REPRISE_BIND(clCreateImage);
  REPRISE_BIND(clCreateSampler);
  REPRISE_BIND(clRetainMemObject);
  REPRISE_BIND(clReleaseMemObject);
  REPRISE_BIND(clGetMemObjectInfo);
  REPRISE_BIND(clSetMemObjectDestructorCallback);
  REPRISE_BIND(clCreateProgramWithSource);
  REPRISE_BIND(clCreateProgramWithBinary);
  REPRISE_BIND(clRetainProgram);
  REPRISE_BIND(clReleaseProgram);
  REPRISE_BIND(clBuildProgram);
  REPRISE_BIND(clGetProgramInfo);
  REPRISE_BIND(clGetProgramBuildInfo);
  REPRISE_BIND(clCreateKernel);
  REPRISE_BIND(clRetainKernel);
  REPRISE_BIND(clReleaseKernel);
  REPRISE_BIND(clSetKernelArg);
  REPRISE_BIND(clGetKernelInfo);
  REPRISE_BIND(clGetKernelArgInfo);
  REPRISE_BIND(clGetKernelWorkGroupInfo);
  REPRISE_BIND(clWaitForEvents);
  REPRISE_BIND(clGetEventInfo);
  REPRISE_BIND(clGetEventProfilingInfo);
  REPRISE_BIND(clRetainEvent);
  REPRISE_BIND(clReleaseEvent);
  REPRISE_BIND(clFlush);
  REPRISE_BIND(clFinish);
  REPRISE_BIND(clEnqueueReadBuffer);
  REPRISE_BIND(clEnqueueWriteBuffer);
  REPRISE_BIND(clEnqueueCopyBuffer);
  REPRISE_BIND(clEnqueueFillBuffer);
  REPRISE_BIND(clEnqueueMapBuffer);
  REPRISE_BIND(clEnqueueUnmapMemObject);
  REPRISE_BIND(clEnqueueMarkerWithWaitList);
  REPRISE_BIND(clEnqueueNDRangeKernel);
#undef REPRISE_BIND
}

}  // namespace

std::vector<cl_device_id> openDevices(const std::string& loader) {
  bindLoader(loader);
  std::vector<cl_device_id> devices;
  cl_uint count = 0;
  if (api().clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return devices;
  std::vector<cl_platform_id> platforms(count);
  driver::check(api().clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  for (auto* platform : platforms) {
    if (api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0) continue;
    devices.resize(devices.size() + count);
    driver::check(api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &devices[devices.size() - count], nullptr),
                  "clGetDeviceIDs");
  }
  return devices;
}

Session::Session(unsigned deviceNumber) {
  const auto devices = openDevices();
  if (deviceNumber >= devices.size()) {
    throw std::runtime_error("there is no OpenCL device " + std::to_string(deviceNumber) + "; see `reprise doctor`");
  }
  device = devices[deviceNumber];
  cl_int status = CL_SUCCESS;
  context = driver::Context::adopt(api().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
  driver::check(status, "clCreateContext");
}

}  // namespace reprise::cli
