#include "support/os/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>

#include "support/os/exec_arguments.hpp"

namespace reprise::os {

pid_t startGroup(const Command& command, const std::map<std::string, std::string>& environment,
                 const StandardFiles& files, const sigset_t& blockedSignals) {
  const auto variables = assignments(environment);
  posix_spawn_file_actions_t opens;
  posix_spawn_file_actions_init(&opens);
  if (!files.input.empty()) posix_spawn_file_actions_addopen(&opens, STDIN_FILENO, files.input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&opens, STDOUT_FILENO, files.output.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_addopen(&opens, STDERR_FILENO, files.errors.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, &blockedSignals);

  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &opens, &attributes, pointersTo(command).data(),
                                 pointersTo(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&opens);
  if (error != 0) throw std::system_error(error, std::generic_category(), command.front());
  return child;
}

}  // namespace reprise::os
