// How many of the live kernel's work-groups share a launch. One group needs no grid barrier, but has one compute unit,
// so each way is timed now and then, for each entry and size. One thread at a time uses it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "executor/executor_layout.hpp"

namespace reprise::backend::live {

class Placement {
 public:
  struct Costs {
    std::array<float, 3> nanoseconds{};  // In one group, in a few and in many; 0 until it is known.
    std::uint32_t launches = 0;
    std::uint32_t restsUntil = 0;  // A launch took so long that its like are the driver's for a while.
  };
  // Where a launch's duration is to go, if it is wanted.
  struct Sample {
    Costs* costs = nullptr;
    std::size_t spread = 0;

    void note(float nanoseconds) const;
  };
  struct Choice {
    std::uint32_t members = 0;  // 0 if the driver would do it better.
    Sample sample;
    std::uint32_t membersBeside = 0;  // No more than give each a few warps.
    float nanoseconds = 0;            // 0 until it is known.
  };

  Placement(const executor::ExecutorLayout& layout, std::uint32_t groups);

  Choice choose(std::uint32_t entry, std::uint32_t items, std::uint32_t groupSize);
  [[nodiscard]] std::uint32_t membersForBytes(std::size_t bytes) const;

 private:
  const executor::ExecutorLayout& layout_;
  std::uint32_t groups_;
  std::vector<std::array<Costs, 33>> costs_;  // By entry, and by the width of the number of work-items.
};

}  // namespace reprise::backend::live
