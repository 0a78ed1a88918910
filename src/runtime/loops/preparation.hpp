// A driver takes seconds to compile a fusion, and meanwhile it may hold up the application's own builds, and its exit.
// So `reprise prepare` compiles first and fills the caches. It finishes even if the application does not stay.
#pragma once

#include <span>
#include <string_view>

#include "runtime/loops/fusion.hpp"

namespace reprise::runtime {

// Returns when the caches hold the fusion, or if they cannot. Only the background compiler waits for another process.
void prepareElsewhere(const Routines& routines);

// That process's work, on whichever of the devices the request means.
void prepare(std::string_view request, std::span<const cl_device_id> devices);

}  // namespace reprise::runtime
