// Runs and times a user's command, again and again, and leaves nothing of it behind to disturb the next run.
#pragma once

#include <chrono>
#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "support/os/process.hpp"

namespace reprise::cli {

// Thrown for Ctrl-C and its like, once the command is gone.
struct Interrupted {
  int signal;
};

struct NotStarted : std::system_error {
  using system_error::system_error;
};

struct Launch {
  os::Command command;
  std::map<std::string, std::string> environment;
  std::filesystem::path output;
  std::filesystem::path errors;
};

struct Ending {
  double seconds = 0;
  // Such as "status 0", "signal 11 (Segmentation fault)" or "a time-out".
  std::string how;
  bool clean = false;
  bool timedOut = false;
};

// It takes over the signals and the children of this process, which must have one thread.
class Supervisor {
 public:
  explicit Supervisor(std::optional<double> timeoutSeconds);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  // Each run reads this process's standard input from its start, if that is a file. Otherwise it gets no input.
  [[nodiscard]] static std::filesystem::file_type inputType();

  // Returns when the command, and the compilers that the layer started for it, have ended. Only the command is timed.
  // Throws NotStarted if it cannot be started.
  Ending run(const Launch& launch);

 private:
  [[nodiscard]] pid_t start(const Launch& launch) const;
  // For a moment, or until a child ends. An interruption kills `group` and the compilers.
  void pause(std::optional<pid_t> group) const;

  std::optional<double> timeoutSeconds_;
  sigset_t awaited_{};
  sigset_t blockedBefore_{};
};

}  // namespace reprise::cli
