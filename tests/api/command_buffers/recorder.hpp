// One command buffer, and the kernels that these tests record.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <thread>

#include "reprise/loop.h"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {

inline const std::string kRecordedKernels = R"(
kernel void blend(global const uint* from, global uint* to, uint salt) {
  uint i = get_global_id(0) - get_global_offset(0);
  to[get_global_id(0)] = from[(i + 1) % get_global_size(0)] * 3 + from[i] + salt;
}
kernel void reverse(global uint* words, local uint* scratch, ulong salt) {
  scratch[get_local_id(0)] = words[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  words[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)] + (uint)salt + (uint)(salt >> 32);
}
// state[0] counts, and state[1] is the flag.
kernel void tally(global uint* state, uint limit, ushort step) {
  state[0] += step;
  state[1] = state[0] >= limit;
}
)";

template <class... Arguments>
Kernel recordedKernel(const char* name, const Arguments&... arguments) {
  return kernelOf(rig().build(kRecordedKernels), name, arguments...);
}
inline Kernel tally(const Buffer& state, cl_uint limit = ~0U, cl_ushort step = 1) {
  return recordedKernel("tally", state, limit, step);
}

inline const reprise_loop_api& loops() {
  static const reprise_loop_api kApi = [] {
    reprise_loop_api api{};
    check(reprise_load_loop_api(rig().device, &api), "reprise_load_loop_api");
    return api;
  }();
  return kApi;
}
inline const reprise_command_buffer_api& khr() { return loops().khr; }

inline cl_ulong iterationsOf(cl_event loop) {
  return info<cl_ulong>(loops().clGetLoopInfoREPRISE, loop, CL_LOOP_ITERATIONS_REPRISE);
}
inline cl_ulong fusedIterationsOf(cl_event loop) {
  return info<cl_ulong>(loops().clGetLoopInfoREPRISE, loop, CL_LOOP_FUSED_ITERATIONS_REPRISE);
}
inline cl_uint stateOf(cl_event loop) {
  return info<cl_uint>(loops().clGetLoopInfoREPRISE, loop, CL_LOOP_STATE_REPRISE);
}

inline cl_loop_config_reprise times(cl_ulong iterations, cl_mem until = nullptr, size_t offset = 4) {
  return {iterations, until, offset, 0, nullptr, 0, nullptr};
}

constexpr cl_ulong kForever = ~cl_ulong{0};

inline bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(250);
  for (; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    if (holds()) return true;
  }
  return false;
}

inline void overwrite(const Buffer& buffer, const Words& words) {
  check(clEnqueueWriteBuffer(rig().queue, buffer, CL_TRUE, 0, 4 * words.size(), words.data(), 0, nullptr, nullptr));
}

inline Event userEvent() { return Event(clCreateUserEvent(rig().context, nullptr)); }

inline Context otherContext() { return Context(clCreateContext(nullptr, 1, &rig().device, nullptr, nullptr, nullptr)); }

class Recorder {
 public:
  explicit Recorder(cl_command_queue queue = rig().queue, cl_bitfield flags = CL_COMMAND_BUFFER_MUTABLE_KHR) {
    const cl_properties properties[] = {CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0};
    cl_int status = CL_SUCCESS;
    handle_ = khr().clCreateCommandBufferKHR(1, &queue, properties, &status);
    check(status, "clCreateCommandBufferKHR");
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() { khr().clReleaseCommandBufferKHR(handle_); }
  operator cl_command_buffer_khr() const { return handle_; }

  // Calls a recording function with no queue, properties or sync points.
  template <class Function, class... Arguments>
  cl_int tryTo(Function record, const Arguments&... arguments) const {
    return record(handle_, nullptr, nullptr, arguments..., 0, nullptr, nullptr, nullptr);
  }

  cl_mutable_command_khr launch(cl_kernel kernel, size_t items = 1, size_t group = 0) const {
    cl_mutable_command_khr command = nullptr;
    check(khr().clCommandNDRangeKernelKHR(handle_, nullptr, nullptr, kernel, 1, nullptr, &items,
                                          group == 0 ? nullptr : &group, 0, nullptr, nullptr, &command),
          "clCommandNDRangeKernelKHR");
    return command;
  }
  void finalise() const { check(khr().clFinalizeCommandBufferKHR(handle_), "clFinalizeCommandBufferKHR"); }

  void enqueue(cl_event after = nullptr, cl_event* event = nullptr) const {
    check(khr().clEnqueueCommandBufferKHR(0, nullptr, handle_, after ? 1 : 0, after ? &after : nullptr, event),
          "clEnqueueCommandBufferKHR");
  }
  cl_int tryLoop(const cl_loop_config_reprise& config, cl_event after = nullptr, cl_event* event = nullptr) const {
    return loops().clEnqueueLoopREPRISE(nullptr, handle_, &config, after ? 1 : 0, after ? &after : nullptr, event);
  }
  Event loop(const cl_loop_config_reprise& config, cl_event after = nullptr) const {
    Event event;
    check(tryLoop(config, after, event.out()), "clEnqueueLoopREPRISE");
    return event;
  }
  Event runLoop(const cl_loop_config_reprise& config) const {
    Event event = loop(config);
    check(finalStatus(event), "the loop");
    return event;
  }

 private:
  cl_command_buffer_khr handle_ = nullptr;
};

inline cl_int update(const Recorder& commands, const std::vector<reprise_mutable_dispatch_config>& changes) {
  const Words types(changes.size(), REPRISE_MUTABLE_DISPATCH_CONFIG);
  std::vector<const void*> pointers(changes.size());
  for (size_t i = 0; i < changes.size(); ++i) pointers[i] = &changes[i];
  return khr().clUpdateMutableCommandsKHR(commands, changes.size(), types.data(), pointers.data());
}

inline reprise_mutable_dispatch_config change(cl_mutable_command_khr command,
                                              const cl_mutable_dispatch_arg_khr& argument) {
  reprise_mutable_dispatch_config config{};
  config.command = command;
  config.num_args = 1;
  config.arg_list = &argument;
  return config;
}

}  // namespace reprise::test
