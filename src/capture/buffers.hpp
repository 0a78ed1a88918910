// The life of a buffer in a loop.
#pragma once

#include "runtime/objects/memory.hpp"

namespace reprise::capture {

// One from the pool, listed as if it were new. Null if none fits.
cl_mem reuseBuffer(cl_context context, cl_mem_flags flags, std::size_t size);
// The application has released its last reference.
void retireBuffer(std::shared_ptr<runtime::Memory> memory);
// The driver is about to map it.
void noteMapping(cl_mem buffer);
// An allocation has failed. Returns whether another try has a better chance.
bool emptyPools();

}  // namespace reprise::capture
