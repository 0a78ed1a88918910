#include "support/os/process_age.hpp"

#include <unistd.h>

#include <ctime>
#include <sstream>

#include "support/os/files.hpp"

namespace reprise::os {

std::chrono::nanoseconds processAge() {
  // Counted from after the command's name, which may hold blanks.
  constexpr int kFieldsBeforeStart = 19;
  const auto status = readFile("/proc/self/stat").value_or("");
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int field = 0; field < kFieldsBeforeStart; ++field) fields >> skipped;
  long ticks = 0;
  fields >> ticks;
  timespec now{};
  if (ticks == 0 || clock_gettime(CLOCK_BOOTTIME, &now) != 0) return {};
  const auto tick = std::chrono::nanoseconds(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec) - ticks * tick;
}

}  // namespace reprise::os
