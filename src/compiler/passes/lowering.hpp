// What passes share. Each pass reads one parse of the program and edits its text, which must parse again.
#pragma once

#include <cstdint>
#include <string>

#include "compiler/frontend/generated_names.hpp"
#include "compiler/frontend/program.hpp"
#include "module/compile_request.hpp"

namespace reprise::compiler {

// The state that outlives a parse, so it refers to nothing in the AST.
struct Lowering {
  const CompileTarget& target;
  std::uint32_t version = 120;       // The OpenCL C version in which every pass's result is parsed.
  Module module;                     // Kernels are the first entries.
  std::string declarations;          // Parsed after cl/declarations.cl and before the text, but not part of the result.
  bool builtinRuntimeTypes = false;  // queue_t is not yet replaced, so __rp_queue is an alias of it.
  bool uniformGroups = true;         // A child's work-groups must divide its range.
};

struct Pass {
  const char* name;
  // Whether the user's program cannot go to the driver as it is; null for never. It sees the first parse, which may
  // have errors.
  bool (*needed)(const Program&, const Lowering&);
  // Runs on every program that is lowered, whether or not `needed` holds.
  void (*run)(Program&, Lowering&);
};

}  // namespace reprise::compiler
