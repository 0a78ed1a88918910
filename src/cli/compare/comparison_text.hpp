#pragma once

#include <string>

#include "cli/probe.hpp"

namespace reprise::cli {

// For people to read. `result` is what `reprise compare --json` prints.
std::string comparisonText(const Json& result);

}  // namespace reprise::cli
