#include "support/os/process.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

#include "support/os/exec_arguments.hpp"
#include "support/os/hidden_child.hpp"

namespace reprise::os {
namespace {

// Sockets and not pipes, since a write to a socket can fail without SIGPIPE.
struct Stream {
  Stream() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throwErrno("socketpair");
    ours = Descriptor(ends[0]);
    theirs = Descriptor(ends[1]);
  }

  // Whether nothing more can be sent.
  bool send(std::string_view& bytes) const {
    const auto sent = ::send(ours.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
    return bytes.empty() || (sent < 0 && errno != EAGAIN && errno != EINTR);
  }

  void end() {
    shutdown(ours.get(), SHUT_WR);  // Closing would not do if the application has forked meanwhile.
    ours = Descriptor();
  }

  // Whether there may be more at once.
  bool receive(std::string& bytes) {
    if (!ours) return false;
    std::array<char, 16384> buffer{};
    const auto count = recv(ours.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count > 0) bytes.append(buffer.data(), static_cast<std::size_t>(count));
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) ours = Descriptor();
    return count > 0;
  }

  Descriptor ours;
  Descriptor theirs;
};

std::string describe(int status) {
  if (WIFSIGNALED(status)) {
    return "was ended by signal " + std::to_string(WTERMSIG(status)) + " (" + strsignal(WTERMSIG(status)) + ")";
  }
  return WEXITSTATUS(status) == 0 ? "" : "ended with status " + std::to_string(WEXITSTATUS(status));
}

void lowerLimit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, value);
  setrlimit(resource, &limit);
}

}  // namespace

Finished runChild(const Command& command, const std::map<std::string, std::string>& environment, std::string_view input,
                  std::chrono::seconds limit, std::vector<Descriptor> inherited,
                  const std::function<void()>& whenFed) try {
  auto deadline = std::chrono::steady_clock::now() + limit;
  const auto variables = assignments(environment);
  std::array<Stream, 3> streams;
  auto& [in, out, err] = streams;
  std::vector<Descriptor> files;
  files.reserve(streams.size() + inherited.size());
  for (auto& stream : streams) files.push_back(std::move(stream.theirs));
  std::ranges::move(inherited, std::back_inserter(files));
  HiddenChild child(pointersTo(command), pointersTo(variables), std::exchange(files, {}));

  Finished finished;
  while (!child.hasEnded()) {
    if (std::chrono::steady_clock::now() > deadline) {
      finished.timedOut = true;
      child.kill();
    }
    std::array<pollfd, 3> waits{
        {{in.ours.get(), POLLOUT, 0}, {out.ours.get(), POLLIN, 0}, {err.ours.get(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), out.ours ? 100 : 1);
    if (in.ours && in.send(input)) {
      const auto left = deadline - std::chrono::steady_clock::now();
      if (whenFed) child.awaitStart(), whenFed();
      deadline = std::chrono::steady_clock::now() + left;
      in.end();
    }
    out.receive(finished.output);
    err.receive(finished.errors);
  }
  while (out.receive(finished.output) || err.receive(finished.errors)) continue;
  finished.failure =
      finished.timedOut ? "did not finish in " + std::to_string(limit.count()) + " s" : describe(child.status());
  return finished;
} catch (const std::system_error& error) {
  Finished finished;
  finished.failure = "could not be started: " + error.code().message();
  finished.started = false;
  return finished;
}

void become(const Command& command) {
  execvp(command.front().c_str(), pointersTo(command).data());
  throwErrno(command.front());
}

void limitSelf(std::chrono::seconds time, std::uint64_t bytes) {
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  lowerLimit(RLIMIT_AS, (pages * sysconf(_SC_PAGESIZE)) + bytes);
  lowerLimit(RLIMIT_CPU, time.count());
  lowerLimit(RLIMIT_CORE, 0);
}

void endSelfAfter(std::chrono::seconds time) { alarm(time.count()); }

void endSelfWithParent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

void makeSelfExpendable() {
  lowerLimit(RLIMIT_CORE, 0);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

}  // namespace reprise::os
