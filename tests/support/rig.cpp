#include "tests/support/rig.hpp"

#include <cstdlib>
#include <stdexcept>

#include "tests/support/paths.hpp"

namespace reprise::test {
namespace {

const size_t* orNull(const Sizes& sizes) { return sizes.empty() ? nullptr : sizes.data(); }

// The loader skips a layer that it cannot load, and the tests would then pass on the bare driver.
void requireLayer() {
  const char* layers = std::getenv("OPENCL_LAYERS");
  if (layers && *layers && readFile("/proc/self/maps").find("/libreprise.so") == std::string::npos) {
    throw std::runtime_error(std::string("the OpenCL loader did not load ") + layers);
  }
}

// Some platforms have none.
cl_device_id firstDevice() {
  cl_uint count = 0;
  check(clGetPlatformIDs(0, nullptr, &count), "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  for (auto* platform : platforms) {
    cl_device_id device = nullptr;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS) return device;
  }
  throw std::runtime_error("there is no OpenCL device");
}

}  // namespace

void check(cl_int status, const char* what) {
  if (status != CL_SUCCESS) throw std::runtime_error(std::string(what) + " gave " + std::to_string(status));
}

cl_int finalStatus(cl_event event) {
  clWaitForEvents(1, &event);
  return statusOf(event);
}

Rig::Rig() {
  device = firstDevice();
  requireLayer();
  cl_int status = CL_SUCCESS;
  context = Context(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
  check(status, "clCreateContext");
  queue = newQueue();
}

Rig::Rig(cl_device_id sharedDevice, cl_context sharedContext) : device(sharedDevice), context(sharedContext) {
  check(clRetainContext(context), "clRetainContext");
  queue = newQueue();
}

Queue Rig::newQueue(cl_command_queue_properties properties) const {
  const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, properties, 0};
  cl_int status = CL_SUCCESS;
  const bool needsOldCall = (properties & CL_QUEUE_ON_DEVICE) == 0 &&
                            infoText(clGetDeviceInfo, device, CL_DEVICE_VERSION).starts_with("OpenCL 1.");
  Queue created(needsOldCall ? clCreateCommandQueue(context, device, properties, &status)
                             : clCreateCommandQueueWithProperties(context, device, list, &status));
  check(status, "clCreateCommandQueueWithProperties");
  return created;
}

cl_command_queue Rig::deviceQueue() {
  if (!deviceQueue_) {
    deviceQueue_ = newQueue(CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  }
  return deviceQueue_;
}

Program Rig::newProgram(const std::string& source) const {
  const char* text = source.data();
  const size_t length = source.size();
  cl_int status = CL_SUCCESS;
  Program program(clCreateProgramWithSource(context, 1, &text, &length, &status));
  check(status, "clCreateProgramWithSource");
  return program;
}

std::string Rig::buildLog(cl_program program) const {
  return infoText(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
}

cl_program Rig::build(const std::string& source, const std::string& options) {
  Program& built = programs_[{source, options}];
  if (!built) {
    Program program = newProgram(source);
    const cl_int status = clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr);
    if (status != CL_SUCCESS) check(status, (buildLog(program) + "\nclBuildProgram").c_str());
    built = std::move(program);
  }
  return built;
}

cl_program Rig::buildNested(const std::string& source, const std::string& options) {
  deviceQueue();
  return build(source, "-cl-std=CL2.0 " + options);
}

Buffer Rig::bufferOf(const void* bytes, size_t size) const {
  cl_int status = CL_SUCCESS;
  Buffer created(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, const_cast<void*>(bytes), &status));
  check(status, "clCreateBuffer");
  return created;
}

Event Rig::launch(cl_kernel kernel, const Sizes& global, const Sizes& local, const Sizes& offset) const {
  Event event;
  check(clEnqueueNDRangeKernel(queue, kernel, global.size(), orNull(offset), global.data(), orNull(local), 0, nullptr,
                               event.out()),
        "clEnqueueNDRangeKernel");
  return event;
}

void Rig::run(cl_kernel kernel, const Sizes& global, const Sizes& local, const Sizes& offset) const {
  check(finalStatus(launch(kernel, global, local, offset)), "the launch's event");
}

Rig& rig() {
  // Never destroyed: a driver may be gone by the time that static objects are.
  static Rig& shared = *new Rig;
  return shared;
}

}  // namespace reprise::test
