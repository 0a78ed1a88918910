// A process that the application's wait(), waitpid(-1) and SIGCHLD never see.
//
// Linux hides a child that was cloned with no exit signal, but only until it calls exec. An orphan would not do either:
// it returns to an application that is a subreaper, or a container's first process. So a hidden monitor, which never
// calls exec, starts the program and waits for it. The monitor shares the application's memory and so costs no copy.
// It dies with the thread that made it; the program goes on.
#pragma once

#include <sys/types.h>

#include <memory>
#include <vector>

#include "support/os/descriptor.hpp"

namespace reprise::os {

struct MonitorState;

class HiddenChild {
 public:
  // The lists end in null, and their strings must outlive this object. The program's descriptors are `files`, numbered
  // from 0, and no others. Throws std::system_error.
  HiddenChild(std::vector<char*> arguments, std::vector<char*> variables, const std::vector<Descriptor>& files);
  HiddenChild(const HiddenChild&) = delete;
  HiddenChild& operator=(const HiddenChild&) = delete;
  // Kills the program if it still runs.
  ~HiddenChild();

  // Does not wait.
  bool hasEnded();
  // From then on, the program can outlive this process.
  void awaitStart();
  // The program and its own children.
  void kill() const;
  // As wait() gives it, once the program has ended. Throws std::system_error if it could not be started.
  [[nodiscard]] int status() const;

 private:
  std::vector<char*> arguments_;
  std::vector<char*> variables_;
  std::vector<int> files_;
  std::shared_ptr<MonitorState> state_;
  pid_t monitor_ = 0;
};

}  // namespace reprise::os
