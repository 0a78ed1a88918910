#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "runtime/commands/memory_command.hpp"
#include "runtime/kernels/launch.hpp"

namespace reprise::runtime::commands {

using Command = std::variant<Launch, MemoryCommand>;
// A command never changes, so the versions of a mutable command buffer share those that an update leaves alone.
using Commands = std::vector<std::shared_ptr<const Command>>;

}  // namespace reprise::runtime::commands
