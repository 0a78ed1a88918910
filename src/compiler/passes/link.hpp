#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

// One text that means what the units mean together.
std::string linkUnits(const std::vector<std::unique_ptr<Program>>& units);

}  // namespace reprise::compiler
