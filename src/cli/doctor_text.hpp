#pragma once

#include <string>

#include "cli/probe.hpp"

namespace reprise::cli {

// What `reprise doctor --json` prints, for people.
std::string doctorText(const Json& diagnosis);

}  // namespace reprise::cli
