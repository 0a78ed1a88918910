// A built program that holds one loop, with its launches written out one after another.
#pragma once

#include <cstdint>
#include <mutex>

#include "driver/handle.hpp"
#include "executor/loop_shape.hpp"

namespace reprise::executor {

constexpr const char* kInlinedKernel = "__rp_repeat";

// Any thread may use it.
class InlinedLoop {
 public:
  // `program` was generated with the shape's traits and definitions. Every launch's groups must fit in a team.
  InlinedLoop(cl_program program, LoopShape loopShape, std::uint32_t lanes);

  // The kernel runs until the loop ends, or for some multiple of `stride`, which is even. It leaves
  // in `outcome` the number of iterations, above a bit for the flag.
  void enqueue(const Batch& batch, std::uint32_t stride, cl_mem outcome, cl_command_queue queue) const;

 private:
  LoopShape loopShape_;
  std::size_t lanes_;
  driver::Kernel kernel_;
  mutable std::mutex mutex_;  // For the kernel's arguments.
};

}  // namespace reprise::executor
