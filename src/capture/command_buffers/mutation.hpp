#pragma once

#include "capture/launch.hpp"
#include "reprise/command_buffer.h"

namespace reprise::capture {

// The launch after one update of mutable dispatch. Throws driver::Error.
graph::Launch changed(graph::Launch launch, const reprise_mutable_dispatch_config& change,
                      cl_mutable_dispatch_fields_khr updatable);

}  // namespace reprise::capture
