#pragma once

#include <string>

#include "support/os/descriptor.hpp"

namespace reprise::os {

// A lock among this user's processes that needs no writable folder. It is held until the last copy of the descriptor
// is closed, however its process ends. Empty if another holds it. Throws std::system_error.
Descriptor tryLock(const std::string& name);

}  // namespace reprise::os
