// The values that a Formula takes in some work-items of a launch.
#pragma once

#include "graph/footprint.hpp"
#include "graph/integer_set.hpp"

namespace reprise::graph {

// An empty formula may have any value.
void evaluate(const Formula& formula, const Launch& launch, const Box& box, IntegerSet& values);

}  // namespace reprise::graph
