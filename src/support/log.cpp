#include "support/log.hpp"

#include <cstdio>
#include <string>

namespace reprise {

void log(LogLevel level, std::string_view message) {
  if (!logs(level)) return;
  // One write, so that the lines of several threads do not mix.
  const std::string line = "reprise: " + std::string(message) + "\n";
  static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
}

}  // namespace reprise
