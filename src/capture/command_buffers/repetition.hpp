// The configuration of cl_reprise_loop.
#pragma once

#include "capture/command_buffers/command_buffer.hpp"

namespace reprise::capture {

// Checks and captures it. Throws driver::Error.
graph::Repetition repetitionOf(const cl_loop_config_reprise& config, const CommandBuffer& buffer,
                               const Sequence& sequence);

}  // namespace reprise::capture
