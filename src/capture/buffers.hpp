// The life of a buffer in a loop.
#pragma once

#include <functional>

#include "runtime/objects/memory.hpp"

namespace reprise::capture {

// One from the pool, listed as if it were new. Null if none fits.
cl_mem reuseBuffer(cl_context context, cl_mem_flags flags, std::size_t size);
// The application has released its last reference.
void retireBuffer(std::shared_ptr<runtime::Memory> memory);
// The driver is about to map it.
void noteMapping(cl_mem buffer);
// For a call that lacked memory. Frees the pooled buffers and, if there were any, repeats it. Returns its last status.
cl_int retryWithoutPools(cl_int failure, const std::function<cl_int()>& call);

}  // namespace reprise::capture
