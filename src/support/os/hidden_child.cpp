#include "support/os/hidden_child.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <new>
#include <thread>

#include "support/os/environment.hpp"

// glibc's clone() under its other name: ThreadSanitizer takes a call of the usual one for a fork.
extern "C" int cloneDirectly(int (*body)(void*), void* stack, int flags, void* argument, ...) __asm__("__clone");

namespace reprise::os {

struct MonitorState {
  static constexpr std::size_t kStackBytes = 1 << 16;

  alignas(64) char monitorStack[kStackBytes];
  alignas(64) char programStack[kStackBytes];
  char* const* arguments;
  char* const* variables;
  int* files;
  int fileCount;
  // The monitor's answers.
  volatile pid_t program;
  volatile int startError;
  int status;
};

namespace {

// The next two functions run beside the application's threads, in its memory and with the calling thread's TLS. So
// they make only system calls, by number, and no sanitizer may instrument them.

__attribute__((no_sanitize("address", "thread", "undefined"))) int execProgram(void* shared) {
  auto& state = *static_cast<MonitorState*>(shared);
  // A group of its own: an application that handles Ctrl-C does not expect its build to die of it.
  syscall(SYS_setpgid, 0, 0);
  state.program = static_cast<pid_t>(syscall(SYS_getpid));
  const std::uint64_t noSignals = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &noSignals, nullptr, sizeof(noSignals));
  syscall(SYS_execve, state.arguments[0], state.arguments, state.variables);
  state.startError = errno;
  return 1;
}

__attribute__((no_sanitize("address", "thread", "undefined"))) int monitorProgram(void* shared) {
  auto& state = *static_cast<MonitorState*>(shared);
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  syscall(SYS_prctl, PR_SET_NAME, "reprise-monitor");
  // The application's handlers must not run here, and an ignored SIGCHLD would lose the status.
  const std::uint64_t defaultAction[4] = {};
  for (int number = 1; number < NSIG; ++number) {
    if (number == SIGKILL || number == SIGSTOP) continue;
    syscall(SYS_rt_sigaction, number, defaultAction, nullptr, sizeof(std::uint64_t));
  }
  // In two steps, since a file may hold another's new number.
  for (int i = 0; i < state.fileCount; ++i) {
    state.files[i] = static_cast<int>(syscall(SYS_fcntl, state.files[i], F_DUPFD, state.fileCount));
  }
  for (int i = 0; i < state.fileCount; ++i) syscall(SYS_dup3, state.files[i], i, 0);
  // The program may outlive the application, whose pipes and sockets must close all the same.
  closefrom(state.fileCount);

  const int program = cloneDirectly(execProgram, state.programStack + MonitorState::kStackBytes,
                                    CLONE_VM | CLONE_VFORK | SIGCHLD, shared);
  if (program < 0) state.startError = errno;
  if (program > 0) syscall(SYS_wait4, program, &state.status, 0, nullptr);
  return 0;
}

// A shared mapping, so that the answers arrive even where the monitor is a copy.
std::shared_ptr<MonitorState> newMonitorState() {
  void* memory = mmap(nullptr, sizeof(MonitorState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throwErrno("mmap");
  return {new (memory) MonitorState, [](MonitorState* state) { munmap(state, sizeof(MonitorState)); }};
}

// Valgrind ends a process that shares its memory with another.
int monitorFlags() { return variable("LD_PRELOAD").find("vgpreload") == std::string::npos ? CLONE_VM : 0; }

}  // namespace

HiddenChild::HiddenChild(std::vector<char*> arguments, std::vector<char*> variables,
                         const std::vector<Descriptor>& files)
    : arguments_(std::move(arguments)), variables_(std::move(variables)), state_(newMonitorState()) {
  for (const auto& file : files) files_.push_back(file.get());
  state_->arguments = arguments_.data();
  state_->variables = variables_.data();
  state_->files = files_.data();
  state_->fileCount = static_cast<int>(files_.size());
  state_->status = SIGKILL;  // It stays if the monitor is killed.

  const int flags = monitorFlags();
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  monitor_ = cloneDirectly(monitorProgram, state_->monitorStack + MonitorState::kStackBytes, flags, state_.get());
  const int error = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (monitor_ < 0) throw std::system_error(error, std::generic_category());
}

HiddenChild::~HiddenChild() {
  for (; !hasEnded(); std::this_thread::yield()) kill();
}

bool HiddenChild::hasEnded() {
  if (monitor_ != 0 && waitpid(monitor_, nullptr, WNOHANG | __WALL) != 0) monitor_ = 0;
  return monitor_ == 0;
}

void HiddenChild::awaitStart() {
  while (state_->program == 0 && !hasEnded()) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

void HiddenChild::kill() const {
  if (const pid_t program = state_->program; program != 0 && monitor_ != 0) ::kill(-program, SIGKILL);
}

int HiddenChild::status() const {
  if (const int error = state_->startError; error != 0) throw std::system_error(error, std::generic_category());
  return state_->status;
}

}  // namespace reprise::os
