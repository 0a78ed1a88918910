#pragma once

namespace reprise::layer {

// What the application gets for an extension function of the driver's. Calls to one pass no layer.
void* handOutDriverFunction(const char* name, void* address);

}  // namespace reprise::layer
