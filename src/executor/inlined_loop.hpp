// A built program that holds one loop, with its launches written out one after another.
#pragma once

#include <cstdint>
#include <mutex>

#include "driver/handle.hpp"
#include "executor/outline.hpp"

namespace reprise::executor {

// Any thread may use it.
class InlinedLoop {
 public:
  // `program` was built from generateSource(modules, outline.traits(...), {.inlined = &outline}). The executor must
  // have run such a loop all in line.
  InlinedLoop(cl_program program, Outline outline, std::uint32_t lanes);

  // The kernel runs until the loop ends, or for some multiple of `stride`, which is even and should take about 0.1 ms.
  void enqueue(const Batch& batch, std::uint32_t stride, cl_mem outcome, cl_command_queue queue) const;

 private:
  Outline outline_;
  std::size_t lanes_;
  driver::Kernel kernel_;
  mutable std::mutex mutex_;  // For the kernel's arguments.
};

}  // namespace reprise::executor
