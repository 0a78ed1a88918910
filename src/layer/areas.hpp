#pragma once

#include <CL/cl_icd.h>

namespace reprise::layer {

#define REPRISE_AREA(Name) void install##Name(cl_icd_dispatch& table);
#include "layer/areas.def"
#undef REPRISE_AREA

}  // namespace reprise::layer
