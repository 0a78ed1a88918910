#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/os/descriptor.hpp"

namespace reprise::os {

using Command = std::vector<std::string>;

struct Finished {
  std::string output;
  std::string errors;
  // Empty after a clean end. Otherwise such as "ended with status 3" or "did not finish in 120 s".
  std::string failure;
  bool started = true;
  bool timedOut = false;
};

// Runs the program at the path command[0] to its end, or to the limit. The application's wait() and SIGCHLD
// never see it. It takes over the `inherited` descriptors, and goes on if this process ends first. `whenFed` is
// called once it has all its input, whose end it sees when that returns or this process ends.
Finished runChild(const Command& command, const std::map<std::string, std::string>& environment, std::string_view input,
                  std::chrono::seconds limit, std::vector<Descriptor> inherited = {},
                  const std::function<void()>& whenFed = {});

// Replaces this process with the command, found along PATH. Throws std::system_error if that fails.
[[noreturn]] void become(const Command& command);

// From now on, this process may use so much processor time and so much more memory, and leaves no core file.
void limitSelf(std::chrono::seconds time, std::uint64_t bytes);
// A signal ends this process when so much time has passed.
void endSelfAfter(std::chrono::seconds time);
void endSelfWithParent();
// This process leaves no core file, and is the first to be killed when memory runs out.
void makeSelfExpendable();

}  // namespace reprise::os
