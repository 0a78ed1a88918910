// What an inlined loop has compiled in: the launches, their ranges, and which of their arguments are which buffers.
// Every other argument is a parameter of its kernel, in words of 64 bits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "executor/batch.hpp"
#include "executor/executor_layout.hpp"
#include "graph/footprint.hpp"

namespace reprise::executor {

constexpr std::size_t kMostInlinedLaunches = 32;

class LoopShape {
 public:
  // Empty unless the batch is a short loop, of small launches or on a device with a resident grid.
  static std::optional<LoopShape> of(const ExecutorLayout& layout, const Batch& batch);
  bool operator==(const LoopShape&) const = default;

  // Whether it has a kernel of one work-group, and one whose groups share each launch.
  [[nodiscard]] bool mayRunAlone() const { return mayRunAlone_; }
  [[nodiscard]] bool maySpread() const { return maySpread_; }
  [[nodiscard]] std::uint64_t largestLaunch() const;
  // Encloses the work-items of a launch that one of so many groups runs. Empty if it runs none.
  [[nodiscard]] std::optional<graph::Box> blockOf(const ExecutorLayout& layout, std::size_t launch, std::uint32_t rank,
                                                  std::uint32_t members) const;

  // The executor's, with no more lanes than the launches fill.
  [[nodiscard]] driver::ExecutionTraits traits(const ExecutorLayout& layout) const;
  // The macros that cl/inlined.cl needs.
  [[nodiscard]] std::string definitions(const ExecutorLayout& layout, bool spreads) const;
  // The values of the parameters that follow the buffers.
  [[nodiscard]] std::vector<std::uint64_t> values(const Batch& batch) const;

 private:
  // A part of an argument struct.
  struct Word {
    std::uint32_t launch = 0;
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;
    std::optional<std::size_t> buffer;
    std::size_t swappedBuffer = 0;

    bool operator==(const Word&) const = default;
  };

  [[nodiscard]] std::string textOf(std::size_t word, bool swapped) const;
  [[nodiscard]] std::string body(const ExecutorLayout& layout, bool swapped) const;

  std::vector<Batch::Launch> launches_;
  std::vector<Word> words_;
  std::vector<Batch::Loop::Counter> counters_;
  std::vector<Batch::Loop::Counter> stepped_;
  std::size_t buffers_ = 0;
  std::optional<std::uint32_t> flagBuffer_;
  bool swaps_ = false;
  bool mayRunAlone_ = false;
  bool maySpread_ = false;
};

// As in __rp_repeat.
constexpr cl_uint kFixedLoopParameters = 5;

}  // namespace reprise::executor
