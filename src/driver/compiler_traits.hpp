// How a driver's compiler behaves where the specification leaves it a choice.
#pragma once

#include <CL/cl.h>

#include <cstdint>

#include "module/compile_request.hpp"

namespace reprise::driver {

// Which floating-point code gives the same bits when it is inlined into another kernel.
enum class StableRounding : std::uint8_t {
  BasicOperations,  // Correctly rounded operations outside loops, unless build options allow algebraic rewrites.
  StrictMaths,      // All of it, unless build options allow algebraic rewrites.
  Always,
};

struct CompilerTraits {
  IncludeOrder includeOrder = IncludeOrder::Unknown;
  StableRounding stableRounding = StableRounding::BasicOperations;
};

CompilerTraits compilerTraits(cl_device_id device);

}  // namespace reprise::driver
