#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace reprise::os {

using Command = std::vector<std::string>;

struct Finished {
  std::string output;
  std::string errors;
  // Empty after a clean end. Otherwise such as "ended with status 3" or "did not finish in 120 s".
  std::string failure;
  bool timedOut = false;
};

// Runs the program at the path command[0] to its end, or to the limit. It disturbs none of the application's signals.
Finished runChild(const Command& command, const std::map<std::string, std::string>& environment, std::string_view input,
                  std::chrono::seconds limit);

// Replaces this process with the command, found along PATH. Throws std::system_error if that fails.
[[noreturn]] void become(const Command& command);

// From now on, this process may use so much processor time and so much more memory, and leaves no core file.
void limitSelf(std::chrono::seconds time, std::uint64_t bytes);
// A signal ends this process when so much time has passed.
void endSelfAfter(std::chrono::seconds time);

}  // namespace reprise::os
