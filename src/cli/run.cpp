#include <system_error>

#include "cli/commands.hpp"
#include "cli/loader.hpp"
#include "support/log.hpp"
#include "support/os/process.hpp"

namespace reprise::cli {

// The command takes this process's place, so its exit status and signals need no passing on.
int run(const std::vector<std::string>& command) {
  enableLayer(findLoaders(command.front()));
  try {
    os::become(command);
  } catch (const std::system_error& error) {
    log(LogLevel::Error, std::string("cannot run ") + error.what());
    return error.code() == std::errc::no_such_file_or_directory ? kNotFound : kCannotExecute;
  }
}

}  // namespace reprise::cli
