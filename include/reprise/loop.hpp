// cl_reprise_loop for the Khronos C++ bindings. This is C++17.
//
//   reprise::Loop loop(queue);
//   loop.add(diffuse, cl::NDRange(n), cl::NullRange, now, next);
//   loop.add(check, cl::NDRange(1), cl::NullRange, next, done);
//   loop.swap(now, next).until(done);
//   const cl_ulong iterations = loop.run(100000).wait();
#pragma once

#include "reprise/loop.h"
// It follows, since the header above enables the provisional extensions.
#include <CL/opencl.hpp>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace reprise {

class LoopError : public std::runtime_error {
 public:
  LoopError(cl_int code, const std::string& what) : std::runtime_error(what), code_(code) {}
  [[nodiscard]] cl_int code() const { return code_; }

  static void check(cl_int status, const char* call) {
    if (status != CL_SUCCESS) throw LoopError(status, std::string(call) + " returned " + std::to_string(status));
  }

 private:
  cl_int code_;
};

// In place of a kernel argument: the iteration number, from 0.
template <class Integer = cl_uint>
struct Iteration {
  static_assert(std::is_integral_v<Integer> && (sizeof(Integer) == 4 || sizeof(Integer) == 8));
};

// One enqueued loop. Any thread may use it.
class LoopRun {
 public:
  [[nodiscard]] const cl::Event& event() const { return event_; }
  [[nodiscard]] cl_ulong iterations() const { return info<cl_ulong>(CL_LOOP_ITERATIONS_REPRISE); }
  // CL_LOOP_PENDING_REPRISE, or why the loop ended.
  [[nodiscard]] cl_uint state() const { return info<cl_uint>(CL_LOOP_STATE_REPRISE); }
  [[nodiscard]] bool ended() const { return state() != CL_LOOP_PENDING_REPRISE; }

  // The loop ends soon, after a whole iteration.
  void cancel() const { LoopError::check(api_.clCancelLoopREPRISE(event_()), "clCancelLoopREPRISE"); }
  // Returns how many iterations ran.
  cl_ulong wait() const {
    LoopError::check(clWaitForEvents(1, &event_()), "clWaitForEvents");
    return iterations();
  }

 private:
  friend class Loop;
  LoopRun(const reprise_loop_api& api, cl_event event) : api_(api), event_(event) {}

  template <class Value>
  [[nodiscard]] Value info(cl_uint name) const {
    Value value{};
    LoopError::check(api_.clGetLoopInfoREPRISE(event_(), name, sizeof(value), &value, nullptr), "clGetLoopInfoREPRISE");
    return value;
  }

  reprise_loop_api api_;
  cl::Event event_;
};

// Kernels that run in the order of their adding, again and again. Failures throw LoopError.
class Loop {
 public:
  explicit Loop(const cl::CommandQueue& queue = cl::CommandQueue::getDefault()) {
    const cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>();
    if (const cl_int status = reprise_load_loop_api(device(), &api_); status != CL_SUCCESS) {
      throw LoopError(status, "the device has no cl_reprise_loop: link reprise::reprise, or use `reprise run --`");
    }
    cl_int status = CL_SUCCESS;
    cl_command_buffer_khr commands = api_.khr.clCreateCommandBufferKHR(1, &queue(), nullptr, &status);
    LoopError::check(status, "clCreateCommandBufferKHR");
    commands_ = {commands, api_.khr.clReleaseCommandBufferKHR};
  }

  // Sets the kernel's first arguments, and records it with all that it then has.
  template <class... Arguments>
  Loop& add(cl::Kernel kernel, const cl::NDRange& global, const cl::NDRange& local, const Arguments&... arguments) {
    std::vector<cl_uint> counted;
    [[maybe_unused]] cl_uint index = 0;
    (setArgument(kernel, index++, arguments, counted), ...);
    const cl_sync_point_khr previous = last_;
    cl_mutable_command_khr command = nullptr;
    LoopError::check(api_.khr.clCommandNDRangeKernelKHR(commands_.get(), nullptr, nullptr, kernel(),
                                                        static_cast<cl_uint>(global.dimensions()), nullptr,
                                                        global.get(), local.dimensions() == 0 ? nullptr : local.get(),
                                                        empty_ ? 0 : 1, empty_ ? nullptr : &previous, &last_, &command),
                     "clCommandNDRangeKernelKHR");
    empty_ = false;
    for (const cl_uint argument : counted) counters_.push_back({command, argument});
    return *this;
  }

  // The two change places after each iteration, so an odd number of them leaves the last result in `second`.
  Loop& swap(const cl::Buffer& first, const cl::Buffer& second) {
    swaps_.emplace_back(first, second);
    return *this;
  }

  // Ends the loop after an iteration that leaves the cl_uint at this byte offset other than 0.
  Loop& until(const cl::Buffer& flag, std::size_t offset = 0) {
    flag_ = flag;
    flagOffset_ = offset;
    return *this;
  }

  // Enqueues the loop and returns at once. It may run again, but takes no more kernels.
  LoopRun run(cl_ulong maxIterations, const std::vector<cl::Event>& after = {}) {
    if (!finalised_)
      LoopError::check(api_.khr.clFinalizeCommandBufferKHR(commands_.get()), "clFinalizeCommandBufferKHR");
    finalised_ = true;
    std::vector<cl_loop_swap_reprise> swaps(swaps_.size());
    for (std::size_t i = 0; i < swaps.size(); ++i) swaps[i] = {swaps_[i].first(), swaps_[i].second()};
    std::vector<cl_event> waits(after.size());
    for (std::size_t i = 0; i < waits.size(); ++i) waits[i] = after[i]();
    const cl_loop_config_reprise config{maxIterations,   flag_(),      flagOffset_, count(counters_),
                                        list(counters_), count(swaps), list(swaps)};
    cl_event event = nullptr;
    LoopError::check(api_.clEnqueueLoopREPRISE(nullptr, commands_.get(), &config, count(waits), list(waits), &event),
                     "clEnqueueLoopREPRISE");
    return {api_, event};
  }

 private:
  template <class Value>
  static void setArgument(cl::Kernel& kernel, cl_uint index, const Value& value, std::vector<cl_uint>& /*counted*/) {
    LoopError::check(kernel.setArg(index, value), "clSetKernelArg");
  }
  template <class Integer>
  static void setArgument(cl::Kernel& kernel, cl_uint index, Iteration<Integer> /*tag*/,
                          std::vector<cl_uint>& counted) {
    setArgument(kernel, index, Integer{0}, counted);
    counted.push_back(index);
  }

  template <class Element>
  static cl_uint count(const std::vector<Element>& elements) {
    return static_cast<cl_uint>(elements.size());
  }
  template <class Element>
  static const Element* list(const std::vector<Element>& elements) {
    return elements.empty() ? nullptr : elements.data();
  }

  reprise_loop_api api_{};
  std::unique_ptr<_cl_command_buffer_khr, cl_int(CL_API_CALL*)(cl_command_buffer_khr)> commands_{nullptr, nullptr};
  cl_sync_point_khr last_ = 0;
  bool empty_ = true;
  bool finalised_ = false;
  std::vector<cl_loop_counter_reprise> counters_;
  std::vector<std::pair<cl::Buffer, cl::Buffer>> swaps_;
  cl::Buffer flag_;
  std::size_t flagOffset_ = 0;
};

}  // namespace reprise
