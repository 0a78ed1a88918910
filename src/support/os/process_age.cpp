#include "support/os/process_age.hpp"

#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "support/os/files.hpp"
#include "support/text.hpp"

namespace reprise::os {

std::chrono::nanoseconds processAge() {
  // Counted from after the command's name, which may hold blanks.
  constexpr std::size_t kStartTimeField = 19;
  const auto status = readFile("/proc/self/stat").value_or("");
  const auto fields = split(status.substr(status.rfind(')') + 1), " ");
  const auto ticks = fields.size() > kStartTimeField ? std::strtoll(fields[kStartTimeField].c_str(), nullptr, 10) : 0;
  timespec now{};
  if (ticks == 0 || clock_gettime(CLOCK_BOOTTIME, &now) != 0) return {};
  const auto tick = std::chrono::nanoseconds(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec) - ticks * tick;
}

}  // namespace reprise::os
