#pragma once

#include <csignal>
#include <filesystem>

#include "support/os/process.hpp"

namespace reprise::os {

struct StandardFiles {
  std::filesystem::path input;  // Empty for this process's own.
  std::filesystem::path output;
  std::filesystem::path errors;
};

// Starts the command, found along PATH, as an ordinary child that leads a new process group. Throws std::system_error.
pid_t startGroup(const Command& command, const std::map<std::string, std::string>& environment,
                 const StandardFiles& files, const sigset_t& blockedSignals);

}  // namespace reprise::os
