// Runs a batch, and every launch that descends from it, to the end.
#pragma once

#include <cstddef>
#include <cstdint>

#include "executor/batch.hpp"
#include "executor/executable.hpp"
#include "executor/inlined_loop.hpp"
#include "executor/outcome.hpp"
#include "executor/script.hpp"

namespace reprise::executor {

// Owns an arena, which is allocated when first needed. It follows REPRISE_MEMORY and REPRISE_MODE.
class Executor {
 public:
  Executor(cl_context context, cl_device_id device);

  // Blocks until all is complete; one call at a time. `queue` is an in-order driver queue that nobody else submits to
  // meanwhile, and the batch follows what is already in it. Throws driver::Error if a driver call fails.
  Outcome run(const Executable& executable, const Batch& batch, cl_command_queue queue);
  // The same for one slice of a loop that fits the inlined one's outline. See InlinedLoop::enqueue.
  Outcome run(const InlinedLoop& inlined, const Batch& batch, std::uint32_t stride, cl_command_queue queue);

 private:
  struct Storage {
    driver::Memory memory;
    std::size_t bytes = 0;
  };
  cl_mem reserve(Storage& storage, std::size_t bytes, const char* purpose);

  cl_context context_;
  Storage control_;
  Storage arena_;
  Storage trace_;
  Script script_;
};

}  // namespace reprise::executor
