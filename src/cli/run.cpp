#include <system_error>

#include "cli/commands.hpp"
#include "cli/loader.hpp"
#include "support/installation.hpp"
#include "support/log.hpp"
#include "support/os/process.hpp"

namespace reprise::cli {
namespace {

// src/witness reports a process that uses OpenCL without the layer. LD_PRELOAD cannot name a path with a blank.
void preloadWitness() {
  if (!logs(LogLevel::Error) || witnessPath().string().find(' ') != std::string::npos) return;
  preloadInChildren(witnessPath());
  // For a program whose own default options replace those of the witness.
  os::setVariable("ASAN_OPTIONS", "verify_asan_link_order=0:" + os::variable("ASAN_OPTIONS"));
}

}  // namespace

// The command takes this process's place, so its exit status and signals need no passing on.
int run(const std::vector<std::string>& command) {
  enableLayer(findLoaders(command.front()));
  preloadWitness();
  try {
    os::become(command);
  } catch (const std::system_error& error) {
    return reportNotStarted(error);
  }
}

int reportNotStarted(const std::system_error& error) {
  log(LogLevel::Error, std::string("cannot run ") + error.what());
  return error.code() == std::errc::no_such_file_or_directory ? kNotFound : kCannotExecute;
}

}  // namespace reprise::cli
