// A driver's extension functions pass no layer by themselves, so the application gets wrappers where that matters.
#pragma once

namespace reprise::layer {

// What the application is given for the driver's function at `address`, which may be null.
void* handOutDriverFunction(const char* name, void* address);

}  // namespace reprise::layer
