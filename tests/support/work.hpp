// Small, checked jobs for tests of what goes on around them. They return whether the result was right, and throw if a
// call or an event reports a failure.
#pragma once

#include "tests/support/rig.hpp"

namespace reprise::test {

// The text of work.cl.
const std::string& nestedSource();
inline cl_program nested() { return rig().buildNested(nestedSource()); }
// The number of its line that ends in "// @mark".
std::string lineMarked(const std::string& mark);

// A kernel enqueues itself so deep.
bool runChain(const Rig& on, cl_program nested, cl_uint depth);

// An OpenCL 1.2 program, and a loop in which the host launches its two kernels in turn, each with an event.
const std::string& loopSource();
// A scalar argument grows by `step` in each round. With 0, the loop is exactly periodic.
bool runHostLoop(const Rig& on, cl_program loop, cl_uint rounds, cl_uint step = 1);

}  // namespace reprise::test
