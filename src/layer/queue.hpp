#pragma once

namespace reprise::layer {

// The layer's clCreateCommandQueueWithProperties, for the extension that has the same function.
void* queueCreationWithProperties();

}  // namespace reprise::layer
