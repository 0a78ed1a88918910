// Launches that the host hands to the executor. Each starts when the one before it and its descendants are complete.
#pragma once

#include <CL/cl.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/range.hpp"

namespace reprise::executor {

// Local arguments start at multiples of this.
constexpr std::uint32_t kLocalAlignment = 128;

using graph::Range;

// Plain data: the caller keeps every object in it alive until the run returns.
struct Batch {
  struct Launch {
    std::uint32_t entry = 0;  // Entries are numbered through the executable's modules, in order.
    Range range;
    std::uint32_t localBytes = 0;     // Static local memory and local arguments.
    std::uint32_t firstArgument = 0;  // Where the entry's argument struct starts in `arguments`.

    bool operator==(const Launch&) const = default;
  };
  // A Buffer field holds a raw address (null or SVM), or bufferField(i) for the start of buffers[i].
  static constexpr std::uint64_t bufferField(std::size_t index) { return (std::uint64_t{0xb0ff} << 48) | index; }
  // Its inverse; empty for a raw address.
  [[nodiscard]] std::optional<std::size_t> bufferIn(std::uint64_t field) const {
    const auto index = field - bufferField(0);
    return index < buffers.size() ? std::optional<std::size_t>(index) : std::nullopt;
  }

  // clSetKernelArg's size and value for one of Module::opaqueTypes.
  struct Opaque {
    std::vector<std::byte> value;
  };

  // Runs the launches again and again.
  struct Loop {
    std::uint64_t iterations = 1;
    std::uint32_t moreLaunches = 0;  // The first so many of one more iteration.
    // Stop after an iteration that leaves the 32-bit word at this byte offset of buffers[buffer] other than 0.
    struct Flag {
      std::uint32_t buffer = 0;
      std::uint64_t offset = 0;
    };
    std::optional<Flag> until;
    // Fields of 4 or 8 bytes, in launches[launch]'s argument struct, that receive the iteration number.
    struct Counter {
      std::uint32_t launch = 0;
      std::uint32_t offset = 0;
      std::uint32_t size = 0;

      bool operator==(const Counter&) const = default;
    };
    std::vector<Counter> counters;
    std::uint64_t first = 0;  // The number that they get in the first iteration.
    // For an inlined loop: such fields that grow instead, by so much for each of that number.
    std::vector<std::pair<Counter, std::uint64_t>> steps;
    // Pairs of indices into `buffers` that change places in odd iterations.
    std::vector<std::array<std::uint32_t, 2>> swaps;
    // What stands for buffers[buffer] in odd iterations.
    [[nodiscard]] std::size_t partnerOf(std::size_t buffer) const {
      for (const auto& pair : swaps) {
        if (buffer == pair[0]) return pair[1];
        if (buffer == pair[1]) return pair[0];
      }
      return buffer;
    }
  };

  std::vector<Launch> launches;
  std::vector<std::byte> arguments;
  std::vector<cl_mem> buffers;     // No more than ExecutorLayout::bufferCount.
  std::vector<void*> svmPointers;  // Every SVM allocation that the launches may reach.
  std::vector<void*> usmPointers;  // The same for USM.
  std::vector<Opaque> opaques;     // One for each slot, if the module has any.
  cl_mem variables = nullptr;      // Program-scope variables.
  std::uint64_t defaultQueue = 0;  // What get_default_queue() returns; 0 if the device has none.
  Loop loop;
};

}  // namespace reprise::executor
