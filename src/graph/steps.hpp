// Host loops that repeat but for arguments that count, such as the number of a time step.
#pragma once

#include "graph/run.hpp"

namespace reprise::graph {

// Whether the node at `index` differs from the one a period before it as the second period's does from the first's: by
// the same amounts, in values of 4 or 8 bytes. That holds for all the nodes before it.
bool keepsStep(Body nodes, std::size_t index, std::size_t period);

// The least period, up to `longest`, with which the nodes keep step at least three times; or else their number.
std::size_t steppedPeriodOf(Body nodes, std::size_t longest);

// From the first period of nodes that keep step to the second.
std::vector<Step> stepsOf(Body nodes, std::size_t period);

}  // namespace reprise::graph
