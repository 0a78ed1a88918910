#pragma once

#include "runtime/loops/fusion.hpp"

namespace reprise::runtime {

// Replaced by programs/compile_service.hpp.
inline void prepareElsewhere(const Routines& /*routines*/) {}

}  // namespace reprise::runtime
