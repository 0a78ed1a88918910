#pragma once

#include "reprise/command_buffer.h"
#include "runtime/kernels/launch.hpp"

namespace reprise::runtime::commands {

// The launch after one update of mutable dispatch. Throws driver::Error.
Launch changed(Launch launch, const reprise_mutable_dispatch_config& change, cl_mutable_dispatch_fields_khr updatable);

}  // namespace reprise::runtime::commands
