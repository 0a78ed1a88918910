#include "bench/opencl/device.hpp"

namespace bench {
namespace {

cl_device_id chooseDevice() {
  cl_uint count = 0;
  check(clGetPlatformIDs(0, nullptr, &count), "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");
  for (const cl_device_type type : {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
    for (cl_platform_id platform : platforms) {
      cl_device_id device = nullptr;
      if (clGetDeviceIDs(platform, type, 1, &device, nullptr) == CL_SUCCESS) return device;
    }
  }
  throw std::runtime_error("there is no OpenCL device");
}

template <class Query, class... Keys>
std::string textOf(Query query, Keys... keys) {
  std::size_t size = 0;
  check(query(keys..., 0, nullptr, &size), "a query");
  std::vector<char> text(size + 1);
  check(query(keys..., size, text.data(), nullptr), "a query");
  return text.data();
}

}  // namespace

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw std::runtime_error(std::string(call) + " returned " + std::to_string(status));
}

Device::Device(double settleSeconds, std::size_t runs) : Session(settleSeconds, runs) {
  setUp([this] {
    id = chooseDevice();
    cl_int status = CL_SUCCESS;
    context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueue(context, id, 0, &status);
    check(status, "clCreateCommandQueue");
  });
}

cl_program Device::build(const std::string& source, const std::string& options) {
  cl_program& program = programs_[options + '\n' + source];
  if (program) return program;
  setUp([&] {
    const char* text = source.c_str();
    cl_int status = CL_SUCCESS;
    program = clCreateProgramWithSource(context, 1, &text, nullptr, &status);
    check(status, "clCreateProgramWithSource");
    if (clBuildProgram(program, 1, &id, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
      throw std::runtime_error(textOf(clGetProgramBuildInfo, program, id, CL_PROGRAM_BUILD_LOG));
    }
  });
  return program;
}

cl_program Device::buildNested(const std::string& source) {
  // Some drivers accept a device queue that they do not advertise, and then hang or end the process.
  cl_device_device_enqueue_capabilities capabilities = 0;
  clGetDeviceInfo(id, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, sizeof(capabilities), &capabilities, nullptr);
  if (capabilities == 0) throw std::runtime_error(deviceName() + " does not advertise device enqueue");
  setUp([this] {
    if (deviceQueue_) return;
    constexpr cl_queue_properties kDefault =
        CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, kDefault, 0};
    cl_int status = CL_SUCCESS;
    deviceQueue_ = clCreateCommandQueueWithProperties(context, id, properties, &status);
    check(status, "clCreateCommandQueueWithProperties");
  });
  return build(source, "-cl-std=CL2.0");
}

cl_mem Device::buffer(std::size_t words) {
  cl_int status = CL_SUCCESS;
  buffers_.push_back(clCreateBuffer(context, CL_MEM_READ_WRITE, words * sizeof(Word), nullptr, &status));
  check(status, "clCreateBuffer");
  return buffers_.back();
}

cl_mem Device::buffer(const Words& words) {
  cl_mem filled = buffer(words.size());
  write(filled, words);
  return filled;
}

void Device::write(cl_mem to, const Words& words) const {
  check(clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, words.size() * sizeof(Word), words.data(), 0, nullptr, nullptr),
        "clEnqueueWriteBuffer");
}

Words Device::read(cl_mem from) const {
  std::size_t bytes = 0;
  check(clGetMemObjectInfo(from, CL_MEM_SIZE, sizeof(bytes), &bytes, nullptr), "clGetMemObjectInfo");
  Words words(bytes / sizeof(Word));
  check(clEnqueueReadBuffer(queue, from, CL_TRUE, 0, bytes, words.data(), 0, nullptr, nullptr), "clEnqueueReadBuffer");
  return words;
}

void Device::launch(cl_kernel kernel, std::size_t items, std::size_t group, cl_event* event) const {
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, group != 0 ? &group : nullptr, 0, nullptr, event),
        "clEnqueueNDRangeKernel");
}

void Device::measure(const Trial& trial) {
  Session::measure(trial);
  for (cl_mem used : buffers_) clReleaseMemObject(used);
  buffers_.clear();
}

void Device::measure(cl_mem words, const Workload& workload, const std::function<void()>& submit) {
  measure({[&] { write(words, workload.start); }, submit, [&] { return read(words) == workload.expected; }});
}

void Device::finish() { check(clFinish(queue), "clFinish"); }

std::string Device::deviceName() const {
  cl_device_type type = 0;
  check(clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof(type), &type, nullptr), "clGetDeviceInfo");
  return ((type & CL_DEVICE_TYPE_GPU) != 0 ? "GPU " : "CPU ") + textOf(clGetDeviceInfo, id, CL_DEVICE_NAME) +
         ", driver " + textOf(clGetDeviceInfo, id, CL_DRIVER_VERSION);
}

}  // namespace bench
