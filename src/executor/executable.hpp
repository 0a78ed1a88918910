// A built program that holds the executor's kernels, for one device.
#pragma once

#include <cstddef>

#include "driver/handle.hpp"
#include "executor/generator.hpp"

namespace reprise::executor {

// Several executors may use one executable, from any thread.
class Executable {
 public:
  // `program` was built from generateSource(modules, ...) with Parts::executor.
  Executable(driver::Program program, cl_device_id device, Modules modules);

  // How many different buffers one batch may name.
  [[nodiscard]] std::size_t maxBuffers() const;
  // The most local memory that one launch may use.
  [[nodiscard]] std::size_t maxLocalBytes() const;
  // Has the driver compile what it would otherwise compile at the first launch. `queue` is idle and the caller's own.
  void warmUp(cl_command_queue queue) const;
};

}  // namespace reprise::executor
