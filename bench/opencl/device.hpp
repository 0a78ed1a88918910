// Plain OpenCL, through the C API. The program does not know whether the layer is loaded.
#pragma once

#include <CL/cl.h>

#include "bench/timing.hpp"
#include "bench/workloads.hpp"

namespace bench {

void check(cl_int status, const char* call);

// A kernel argument in local memory.
struct Local {
  std::size_t bytes;
};

// The first GPU of any platform, or else the first device. Buffers last until the end of measure(), and programs and
// kernels until the end of the process.
class Device final : public Session {
 public:
  Device(double settleSeconds, std::size_t runs);

  cl_device_id id = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;

  cl_program build(const std::string& source, const std::string& options = "");
  // With a default device queue of the default size. Refuses a device that does not advertise device enqueue.
  cl_program buildNested(const std::string& source);

  cl_mem buffer(std::size_t words);
  cl_mem buffer(const Words& words);
  void write(cl_mem to, const Words& words) const;
  [[nodiscard]] Words read(cl_mem from) const;

  // A group of 0 leaves the size to the driver.
  void launch(cl_kernel kernel, std::size_t items, std::size_t group = 0, cl_event* event = nullptr) const;

  void measure(const Trial& trial);
  // For work that turns the words in one buffer from `start` into `expected`.
  void measure(cl_mem words, const Workload& workload, const std::function<void()>& submit);

 private:
  void finish() override;
  [[nodiscard]] std::string deviceName() const override;

  cl_command_queue deviceQueue_ = nullptr;
  std::map<std::string, cl_program> programs_;
  std::vector<cl_mem> buffers_;
};

template <class Value>
void setArgument(cl_kernel kernel, cl_uint index, const Value& value) {
  check(clSetKernelArg(kernel, index, sizeof(value), &value), "clSetKernelArg");
}
inline void setArgument(cl_kernel kernel, cl_uint index, Local local) {
  check(clSetKernelArg(kernel, index, local.bytes, nullptr), "clSetKernelArg");
}

template <class... Arguments>
void setArguments([[maybe_unused]] cl_kernel kernel, const Arguments&... arguments) {
  [[maybe_unused]] cl_uint index = 0;
  (setArgument(kernel, index++, arguments), ...);
}

template <class... Arguments>
cl_kernel kernelOf(cl_program program, const char* name, const Arguments&... arguments) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(program, name, &status);
  check(status, "clCreateKernel");
  setArguments(kernel, arguments...);
  return kernel;
}

}  // namespace bench
