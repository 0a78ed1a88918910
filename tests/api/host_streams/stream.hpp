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

// A loop of every kernel, on one of the queues.
void runEveryKernel(const Stage& stage, cl_command_queue queue);

// Returns all that the program could see: each error code, each event's status, and the memory's contents.
std::string runStream(const Stage& stage, unsigned seed);

}  // namespace reprise::test
