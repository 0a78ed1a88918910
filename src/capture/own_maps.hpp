// Maps that the layer has served itself, with a read through the ring, and of which the driver knows nothing.
#pragma once

#include "graph/node.hpp"

namespace reprise::capture::own_maps {

void add(const graph::Transfer& read, bool isWritten);
// The command that ends the map: a write, or a marker. Null if the map is the driver's.
graph::NodeRef unmapping(cl_mem buffer, const void* address);
void remove(cl_mem buffer, const void* address);
// The application has released the buffer. Returns whether it was still mapped.
bool forget(cl_mem buffer);
cl_uint count(cl_mem buffer);

}  // namespace reprise::capture::own_maps
