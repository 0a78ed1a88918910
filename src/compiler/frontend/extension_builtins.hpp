// Clang declares the standard's built-ins on demand, but those of most vendor extensions only in opencl-c.h, which is
// too large to parse for every pass.
#pragma once

#include <string>

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

// The declarations in opencl-c.h, for the target's extensions, of each function that the program's text names.
std::string declareBuiltins(const Program& program, const Dialect& dialect, const CompileTarget& target);

}  // namespace reprise::compiler
