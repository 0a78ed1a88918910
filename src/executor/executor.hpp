// Runs a batch, and every launch that descends from it.
#pragma once

#include <chrono>
#include <optional>

#include "driver/completion.hpp"
#include "executor/batch.hpp"
#include "executor/command_list.hpp"
#include "executor/dispatcher.hpp"
#include "executor/executable.hpp"
#include "executor/outcome.hpp"

namespace reprise::executor {

// The memory for one run at a time, which is allocated when first needed. The arena follows REPRISE_MEMORY.
class Executor {
 public:
  explicit Executor(cl_context context) : context_(context) {}

  // Throws driver::Error.
  cl_mem controlBuffer(std::size_t bytes) { return reserve(control_, bytes, "the host's launches"); }

 private:
  friend class BatchRun;

  struct Storage {
    driver::Memory memory;
    std::size_t bytes = 0;
  };

  cl_mem reserve(Storage& storage, std::size_t bytes, const char* purpose);
  // Writes the command list too.
  Dispatcher::Memory prepare(const ExecutorLayout& layout, const Batch& batch);

  cl_context context_;
  Storage control_;
  Storage arena_;
  Storage trace_;
  CommandList commandList_;
};

// The device returns to the host about every 20 ms, and for each wave. A loop then ends with its present iteration.
// After an exception, the queue may still be reading the executor's memory.
class BatchRun {
 public:
  // Starts. If this throws driver::Error, nothing has run. `queue` is in order, and has no other user meanwhile.
  BatchRun(Executor& executor, const Executable& executable, const Batch& batch, cl_command_queue queue);

  // Serves the device's next return, and says whether it was the last. Throws driver::Error.
  bool advance(bool mayBlock);
  [[nodiscard]] const Outcome& outcome() const { return outcome_; }

 private:
  void resume();
  void conclude();
  [[nodiscard]] std::span<std::byte> status() const;
  [[nodiscard]] std::uint64_t launchesAmong(std::uint64_t records) const;

  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  const Executable& executable_;
  const Batch& batch_;
  CommandList& commandList_;
  cl_command_queue queue_;
  const Executable::Lease workspace_;
  const Dispatcher::Memory memory_;
  Dispatcher dispatcher_;
  driver::Completion completion_;
  std::uint64_t planned_ = 0;  // Records of the command list.
  std::uint64_t waves_ = 0;
  Outcome outcome_;
};

}  // namespace reprise::executor
