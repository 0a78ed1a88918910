// A built program that holds one loop, with its launches written out one after another.
#pragma once

#include <cstdint>
#include <mutex>

#include "driver/handle.hpp"
#include "executor/loop_shape.hpp"
#include "graph/dependences.hpp"

namespace reprise::executor {

constexpr const char* kInlinedKernel = "__rp_repeat";
// They fill one cache line.
constexpr std::size_t kMostNeighbours = 31;

// What the kernel leaves at the start of its control buffer.
struct InlinedOutcome {
  std::uint64_t packed = 0;
  std::uint64_t ticks = 0;

  // 0 if the device did not start all of its groups at once.
  [[nodiscard]] std::uint64_t iterations() const { return packed >> 1; }
  [[nodiscard]] bool flagIsSet() const { return (packed & 1) != 0; }
};

// What the control buffer must hold for each launch on several groups. Without neighbours, each waits for all.
std::vector<std::uint32_t> controlWords(std::uint32_t members, const std::optional<graph::Neighbours>& neighbours);

// Any thread may use it.
class InlinedLoop {
 public:
  // `program` was generated with the shape's traits and definitions. Every launch's groups must fit in a team.
  InlinedLoop(cl_program program, LoopShape loopShape, std::uint32_t lanes);

  // The kernel runs until the loop ends, or for some multiple of `stride`, which is even.
  void enqueue(const Batch& batch, std::uint32_t stride, std::uint32_t members, cl_mem control,
               cl_command_queue queue) const;

 private:
  LoopShape loopShape_;
  std::size_t lanes_;
  driver::Kernel kernel_;
  mutable std::mutex mutex_;  // For the kernel's arguments.
};

}  // namespace reprise::executor
