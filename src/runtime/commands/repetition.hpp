// How a command buffer is repeated, and how far that has come.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "reprise/loop.h"
#include "runtime/objects/memory.hpp"

namespace reprise::runtime::commands {

class CommandBuffer;
struct Sequence;

struct Repetition {
  // Checks and captures the user's configuration. Throws driver::Error.
  static Repetition of(const cl_loop_config_reprise& config, const CommandBuffer& buffer, const Sequence& sequence);

  // What stands for `buffer` in odd iterations.
  [[nodiscard]] cl_mem partnerOf(cl_mem buffer) const;

  struct Counter {
    std::size_t position = 0;  // In the sequence.
    cl_uint argument = 0;
    std::uint32_t size = 0;
  };

  std::uint64_t iterations = 1;
  cl_mem flag = nullptr;
  std::size_t flagOffset = 0;
  std::vector<Counter> counters;
  std::vector<std::array<cl_mem, 2>> swaps;
  std::vector<std::shared_ptr<Memory>> held;
};

// Unfused iterations all come before fused ones.
struct Progress {
  [[nodiscard]] std::uint64_t iterations() const {
    const auto later = fused.load();
    return unfused.load() + later;
  }

  std::atomic<std::uint64_t> unfused = 0;
  std::atomic<std::uint64_t> fused = 0;
  std::atomic<bool> cancelled = false;
  std::atomic<cl_uint> ending = CL_LOOP_FAILED_REPRISE;  // Has a meaning once the event has ended.
};

}  // namespace reprise::runtime::commands
