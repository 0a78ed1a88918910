// A context and a queue on the first device, through the public C API. A call that fails throws, which fails the test.
#pragma once

#include <CL/cl.h>

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace reprise::test {

void check(cl_int status, const char* what = "an OpenCL call");

// Owns one reference, and converts to the bare handle.
template <class Object, auto Release>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Object object) : object_(object) {}
  Owned(Owned&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Owned() {
    if (object_) Release(object_);
  }

  operator Object() const { return object_; }
  [[nodiscard]] Object get() const { return object_; }
  // For wait lists, and for calls that return the handle through a pointer.
  [[nodiscard]] const Object* address() const { return &object_; }
  Object* out() {
    *this = Owned();
    return &object_;
  }

 private:
  Object object_ = nullptr;
};

using Context = Owned<cl_context, clReleaseContext>;
using Queue = Owned<cl_command_queue, clReleaseCommandQueue>;
using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Program = Owned<cl_program, clReleaseProgram>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;
using Event = Owned<cl_event, clReleaseEvent>;

using Words = std::vector<cl_uint>;
using Sizes = std::vector<size_t>;

// A kernel argument in local memory.
struct Local {
  size_t bytes;
};

template <class Value>
void setArgument(cl_kernel kernel, cl_uint index, const Value& value) {
  check(clSetKernelArg(kernel, index, sizeof(value), &value), "clSetKernelArg");
}
inline void setArgument(cl_kernel kernel, cl_uint index, Local local) {
  check(clSetKernelArg(kernel, index, local.bytes, nullptr), "clSetKernelArg");
}

template <class... Arguments>
Kernel kernelOf(cl_program program, const char* name, const Arguments&... arguments) {
  cl_int status = CL_SUCCESS;
  Kernel kernel(clCreateKernel(program, name, &status));
  check(status, name);
  [[maybe_unused]] cl_uint index = 0;
  (setArgument(kernel, index++, arguments), ...);
  return kernel;
}

// Such as info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS).
template <class Value, class Query, class... Keys>
Value info(Query query, const Keys&... keys) {
  Value value{};
  check(query(keys..., sizeof(value), &value, nullptr), "a query");
  return value;
}
template <class Query, class... Keys>
std::string infoText(Query query, const Keys&... keys) {
  size_t size = 0;
  check(query(keys..., 0, nullptr, &size), "a query");
  std::string text(size, '\0');
  check(query(keys..., size, text.data(), nullptr), "a query");
  if (!text.empty()) text.pop_back();
  return text;
}

inline cl_int statusOf(cl_event event) {
  return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}
// Waits, then gives CL_COMPLETE or the negative status.
cl_int finalStatus(cl_event event);

class Rig {
 public:
  // Throws if the layer should be loaded and is not.
  Rig();

  cl_device_id device = nullptr;
  Context context;
  Queue queue;  // In order.

  // The same context, for another thread.
  [[nodiscard]] Rig withOwnQueue() const { return {device, context}; }
  [[nodiscard]] Queue newQueue(cl_command_queue_properties properties = 0) const;
  // The default device queue, created at the first call.
  cl_command_queue deviceQueue();

  [[nodiscard]] Program newProgram(const std::string& source) const;
  [[nodiscard]] std::string buildLog(cl_program program) const;
  // Built once for each source and options; a failure throws with the log.
  cl_program build(const std::string& source, const std::string& options = "");
  // The same, as OpenCL C 2.0 and with the default device queue.
  cl_program buildNested(const std::string& source, const std::string& options = "");

  template <class Element = cl_uint>
  [[nodiscard]] Buffer buffer(const std::vector<Element>& elements) const {
    return bufferOf(elements.data(), elements.size() * sizeof(Element));
  }
  [[nodiscard]] Buffer zeros(size_t words) const { return buffer(Words(words)); }
  template <class Element = cl_uint>
  std::vector<Element> read(cl_mem from) const {
    std::vector<Element> elements(info<size_t>(clGetMemObjectInfo, from, CL_MEM_SIZE) / sizeof(Element));
    check(clEnqueueReadBuffer(queue, from, CL_TRUE, 0, elements.size() * sizeof(Element), elements.data(), 0, nullptr,
                              nullptr),
          "clEnqueueReadBuffer");
    return elements;
  }

  Event launch(cl_kernel kernel, const Sizes& global, const Sizes& local = {}, const Sizes& offset = {}) const;
  // Launches and waits; throws unless the event completes.
  void run(cl_kernel kernel, const Sizes& global, const Sizes& local = {}, const Sizes& offset = {}) const;

 private:
  Rig(cl_device_id sharedDevice, cl_context sharedContext);
  Buffer bufferOf(const void* bytes, size_t size) const;

  Queue deviceQueue_;
  std::map<std::pair<std::string, std::string>, Program> programs_;
};

// The one that a program's tests share, so that each source is built once.
Rig& rig();

}  // namespace reprise::test
