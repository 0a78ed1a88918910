// The kernel for one shape of chain. It loads each array's element once, keeps it in a register from launch to
// launch, and stores it only if something may read it later.
#pragma once

#include <mutex>

#include "backend/merged/chain.hpp"
#include "driver/handle.hpp"

namespace reprise::backend::merged {

std::string generateSource(const executor::ExecutorLayout& layout, const Shape& shape);

// Any thread may use it.
class Kernel {
 public:
  // Compiles. Throws driver::Error. The layout is the fusion's.
  Kernel(cl_context context, cl_device_id device, const Fusion& fusion, const executor::ExecutorLayout& layout,
         const Shape& shape);

  // For the chain's first `length` links, whose shape it serves. Throws driver::Error.
  void enqueue(const executor::ExecutorLayout& layout, const Chain& chain, std::size_t length, cl_command_queue queue,
               cl_event* event) const;

 private:
  driver::Kernel kernel_;
  mutable std::mutex mutex_;  // For the kernel's arguments.
};

}  // namespace reprise::backend::merged
