// A seeded stream of host commands, shaped like the loops of real programs.
#pragma once

#include <array>
#include <string>

#include "tests/support/rig.hpp"

namespace reprise::test {

struct Stage {
  Stage();

  std::array<cl_program, 2> programs{};
  // In order, with profiling, and out of order where the driver has that.
  std::array<Queue, 3> queues;
};

// A loop of every kernel, so that one fusion serves all streams.
void runEveryKernel(const Stage& stage);

// The streams whose seeds are multiples of this are one exactly periodic loop. Those with odd seeds wait often.
constexpr unsigned kSteadySeeds = 4;

struct Outcome {
  std::string seen;  // All that the program could see: error codes, events' statuses and the memory's contents.
  std::size_t launches = 0;
};
Outcome runStream(const Stage& stage, unsigned seed);

}  // namespace reprise::test
