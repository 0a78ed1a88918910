// Decides which kernels can share a generated kernel with the same results, and gathers their entries.
#pragma once

#include "backend/fusion.hpp"
#include "backend/interpreter.hpp"
#include "runtime/kernels/function.hpp"

namespace reprise::plan {

// Of one device; not empty, and ordered by id.
using Functions = std::vector<std::shared_ptr<runtime::KernelFunction>>;

// This may run Reprise's compiler.
std::shared_ptr<const backend::Fusion> fuse(const Functions& functions);

// For kernels of one program that has children or program-scope variables, which no fusion can have. Null for others.
// This may compile, and throws driver::Error.
std::shared_ptr<const backend::Interpreter> interpreterOfOwnProgram(const Functions& functions);

}  // namespace reprise::plan
