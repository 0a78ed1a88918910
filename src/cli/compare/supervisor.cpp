#include "cli/compare/supervisor.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cstring>
#include <vector>

#include "support/os/files.hpp"
#include "support/os/spawn.hpp"

namespace reprise::cli {
namespace {

// Also longer than a tick of the file system's clock, so that two runs never give a file the same time.
constexpr std::chrono::milliseconds kPollInterval{20};

// The layer's compilers outlive their application, and then become children of this process.
std::vector<pid_t> adoptedCompilers() {
  std::vector<pid_t> compilers;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    const auto status = os::readFile(process.path() / "status").value_or("");
    if (status.starts_with("Name:\treprise") && status.find(fmt::format("\nPPid:\t{}\n", getpid())) != status.npos) {
      compilers.push_back(std::stoi(process.path().filename()));
    }
  }
  return compilers;
}

void killAndReap(pid_t group) {
  kill(-group, SIGKILL);
  while (waitpid(-group, nullptr, 0) > 0) continue;
}

std::string describeStatus(int status) {
  if (WIFEXITED(status)) return fmt::format("status {}", WEXITSTATUS(status));
  return fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace

Supervisor::Supervisor(std::optional<double> timeoutSeconds) : timeoutSeconds_(timeoutSeconds) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);
  sigemptyset(&awaited_);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    // What nohup(1) ignores stays ignored.
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&awaited_, number);
  }
  sigprocmask(SIG_BLOCK, &awaited_, &blockedBefore_);
}

Supervisor::~Supervisor() { sigprocmask(SIG_SETMASK, &blockedBefore_, nullptr); }

std::filesystem::file_type Supervisor::inputType() {
  std::error_code closed;
  return std::filesystem::status("/proc/self/fd/0", closed).type();
}

Ending Supervisor::run(const Launch& launch) {
  const auto begin = std::chrono::steady_clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count(); };
  const pid_t child = start(launch);
  int status = 0;
  bool timedOut = false;
  while (!timedOut && waitpid(child, &status, WNOHANG) == 0) {
    timedOut = timeoutSeconds_ && elapsed() > *timeoutSeconds_;
    if (timedOut) {
      killAndReap(child);
    } else {
      pause(child);
    }
  }
  Ending ending{elapsed(), timedOut ? "a time-out" : describeStatus(status), !timedOut && status == 0, timedOut};

  const auto settled = std::chrono::steady_clock::now() + kPollInterval;
  while (std::chrono::steady_clock::now() < settled || !adoptedCompilers().empty()) {
    pause(std::nullopt);
    while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
  }
  return ending;
}

pid_t Supervisor::start(const Launch& launch) const try {
  const bool hasInput = inputType() == std::filesystem::file_type::regular;
  if (hasInput) lseek(STDIN_FILENO, 0, SEEK_SET);
  // A group of its own, so that a time-out reaches the children of a script.
  return os::startGroup(launch.command, launch.environment, {hasInput ? "" : "/dev/null", launch.output, launch.errors},
                        blockedBefore_);
} catch (const std::system_error& error) {
  throw NotStarted(error.code(), launch.command.front());
}

void Supervisor::pause(std::optional<pid_t> group) const {
  const timespec limit{0, std::chrono::nanoseconds(kPollInterval).count()};
  const int number = sigtimedwait(&awaited_, nullptr, &limit);
  if (number < 0 || number == SIGCHLD) return;
  if (group) killAndReap(*group);
  for (const pid_t compiler : adoptedCompilers()) killAndReap(compiler);
  throw Interrupted{number};
}

}  // namespace reprise::cli
