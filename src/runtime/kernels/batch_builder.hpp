// Writes launches as the executor takes them.
#pragma once

#include "executor/batch.hpp"
#include "module/module.hpp"
#include "runtime/kernels/arguments.hpp"

namespace reprise::executor {
class Executable;
}

namespace reprise::runtime {

class BatchBuilder {
 public:
  // Keeps the memory.
  void clear();
  // False, and no change, if the executable has no room for the launch's buffers or local memory.
  bool add(const executor::Executable& executable, std::uint32_t entry, const LaunchView& launch);
  // The place in batch.buffers, which is added if it is new.
  std::uint32_t indexOf(cl_mem buffer);

  executor::Batch batch;

 private:
  std::uint64_t bufferField(const Argument& argument);
  void addSvmPointer(void* address);
};

}  // namespace reprise::runtime
