// Why launches were not fused, merged or overlapped, and what the user can do about it.
#pragma once

#include "support/report/report.hpp"

namespace reprise::observe {

// The planner finds no loop in fewer.
constexpr std::uint64_t kFewestLoopLaunches = 32;

// The weightiest first. `kernels` is the sum over the loop's.
std::vector<Obstacle> causesInLoop(const LoopFacts& facts, const Totals& totals, const KernelFacts& kernels,
                                   const std::string& whyNoFusion);
Obstacle causeOutsideLoops(const KernelFacts& kernels, const std::string& whyNoFusion);

// It goes by phrases in the reason. `calls` is empty if they were not counted.
std::string remedyFor(const Obstacle& obstacle, const std::vector<CallTotals>& calls);

}  // namespace reprise::observe
