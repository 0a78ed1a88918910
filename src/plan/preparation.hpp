// A new loop's first backend takes several steps: probes, lowering, then the driver's compiler. `reprise prepare` does
// them all and fills the cache, so that even a program which ends at once is fused in its next run.
#pragma once

#include <string_view>

#include "plan/fusing.hpp"
#include "plan/loop_cache.hpp"

namespace reprise::plan {

// Waits for that process. It only logs a failure: the caller meets it again when it takes the same steps.
void prepareElsewhere(const Functions& functions, Way way, const PeriodCosts& costs);

// That process's part, with the two texts of its job. Returns the encoded loop. Throws driver::Error.
std::string prepareHere(cl_context context, cl_device_id device, std::string_view loop, std::string_view extra);

}  // namespace reprise::plan
