// A finalised command buffer at one moment. Enqueued work holds one, so a later update or release cannot reach it.
#pragma once

#include <memory>

#include "runtime/commands/command.hpp"

namespace reprise::runtime::commands {

class FusedForm;

struct Sequence {
  Commands commands;
  std::shared_ptr<FusedForm> fused;
  bool hasAllArguments = true;
};

}  // namespace reprise::runtime::commands
