// Pipes for drivers that have none. Each is one of the driver's buffers, laid out for src/compiler/library/pipe.cl.
#pragma once

#include <CL/cl.h>

#include <optional>

#include "driver/handle.hpp"

namespace reprise::runtime {

struct PipeShape {
  cl_uint packetBytes = 0;
  cl_uint maxPackets = 0;
};

// An empty pipe, ready for any queue of the context. Throws driver::Error.
driver::Memory createPipe(cl_context context, cl_mem_flags flags, PipeShape shape);

// Empty for anything that createPipe did not make.
std::optional<PipeShape> findPipe(cl_mem memory);

}  // namespace reprise::runtime
