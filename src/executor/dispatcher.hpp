// Enqueues the executor's kernels for one run.
#pragma once

#include <cstdint>
#include <vector>

#include "executor/batch.hpp"
#include "executor/device_layout.hpp"
#include "executor/executable.hpp"

namespace reprise::executor {

class Dispatcher {
 public:
  struct Memory {
    cl_mem control;
    cl_mem arena;
    cl_mem trace;
    std::uint32_t slots;
  };

  Dispatcher(const Executable& executable, Executable::Workspace& workspace, const Batch& batch, Memory memory,
             cl_command_queue queue);

  // The planner, with the resident grid if there is one. It runs until it needs the host.
  void plan(std::uint64_t nanosecondsSinceStart);
  // The step that the planner has left to the host.
  void wave(const device::__rp_step& step);

 private:
  cl_kernel bind(std::size_t index);
  void execute(std::uint64_t startedAt, std::size_t groups);
  void enqueue(cl_kernel kernel, std::size_t groups, std::size_t size, std::size_t rows = 1, std::size_t layers = 1);

  const Executable& executable_;
  const ExecutorLayout& layout_;
  Executable::Workspace& workspace_;
  const Batch& batch_;
  Memory memory_;
  cl_command_queue queue_;
  std::vector<bool> bound_;
};

}  // namespace reprise::executor
