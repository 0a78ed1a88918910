#include "tests/support/process.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

namespace reprise::test {
namespace {

constexpr int kNewFile = O_WRONLY | O_CREAT | O_TRUNC;

std::vector<char*> pointersTo(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Environment inheritedWith(const Environment& changes) {
  Environment all;
  for (char** entry = environ; *entry; ++entry) all.emplace_back(*entry);
  for (const auto& change : changes) {
    const std::size_t equals = change.find('=');
    const std::string prefix = change.substr(0, equals) + "=";
    std::erase_if(all, [&](const std::string& entry) { return entry.starts_with(prefix); });
    if (equals != std::string::npos) all.push_back(change);
  }
  return all;
}

bool hasFlag(const std::string& flag) {
  const auto arguments = testing::internal::GetArgvs();
  return std::ranges::find(arguments, flag) != arguments.end();
}

std::string captured(std::FILE* stream, const std::function<void()>& action) {
  const ScratchFolder folder;
  {
    struct Redirection {
      std::FILE* stream;
      int saved;
      ~Redirection() {
        std::fflush(stream);
        dup2(saved, fileno(stream));
        close(saved);
      }
    };
    std::fflush(stream);
    const Redirection redirection{stream, dup(fileno(stream))};
    const int file = open((folder / "text").c_str(), kNewFile, 0600);
    dup2(file, fileno(stream));
    close(file);
    action();
  }
  return readFile(folder / "text");
}

}  // namespace

Process::Process(const std::vector<std::string>& command, const Environment& environment) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams_ / "out").c_str(), kNewFile, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (streams_ / "err").c_str(), kNewFile, 0600);
  const int error = posix_spawnp(&id_, command.at(0).c_str(), &actions, nullptr, pointersTo(command).data(),
                                 pointersTo(inheritedWith(environment)).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
}

Process::~Process() {
  if (id_ == 0) return;
  signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::signal(int number) const {
  if (id_ != 0) kill(id_, number);
}

std::string Process::outSoFar() const { return readFile(streams_ / "out"); }

Finished Process::wait(int limitSeconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(limitSeconds);
  int status = 0;
  while (waitpid(id_, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) {
      ADD_FAILURE() << "the process still ran after " << limitSeconds << " s";
      signal(SIGKILL);
      waitpid(id_, &status, 0);
      break;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  id_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), outSoFar(), readFile(streams_ / "err")};
}

std::size_t residentBytes() {
  const std::string pages = readFile("/proc/self/statm");
  return std::stoull(pages.substr(pages.find(' '))) * sysconf(_SC_PAGESIZE);
}

bool isRerun() { return hasFlag("--rerun"); }
bool isNative() { return hasFlag("--native"); }

std::vector<std::string> rerunCommand() {
  const auto* test = testing::UnitTest::GetInstance()->current_test_info();
  std::vector<std::string> command{testing::internal::GetArgvs().at(0), "--rerun",
                                   std::string("--gtest_filter=") + test->test_suite_name() + "." + test->name()};
  if (isNative()) command.emplace_back("--native");
  return command;
}

std::optional<Finished> rerunWith(const Environment& environment) {
  if (isRerun()) return std::nullopt;
  Finished child = runCommand(rerunCommand(), environment);
  EXPECT_EQ(child.status, 0) << "with " << testing::PrintToString(environment) << ":\n" << child.out << child.err;
  return child;
}

std::string messagesDuring(const std::function<void()>& action) { return captured(stderr, action); }
std::string outputDuring(const std::function<void()>& action) { return captured(stdout, action); }

}  // namespace reprise::test
