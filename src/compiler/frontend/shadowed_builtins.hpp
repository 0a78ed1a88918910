#pragma once

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

// A program for a driver without pipes or generic pointers may define its own read_pipe or to_global, which Clang
// refuses once the layer has added those features. This renames such functions, by tokens, since the parse has failed.
void renameShadowedBuiltins(Program& program);

}  // namespace reprise::compiler
