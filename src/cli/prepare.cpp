#include <iostream>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/devices.hpp"
#include "runtime/loops/preparation.hpp"
#include "support/os/process.hpp"
#include "support/os/threads.hpp"
#include "support/settings.hpp"

namespace reprise::cli {

int prepare() {
  os::lowerThreadPriority();
  os::endSelfAfter(std::chrono::seconds(settings().compileSeconds));
  std::ostringstream request;
  request << std::cin.rdbuf();
  runtime::prepare(request.view(), openDevices());
  return 0;
}

}  // namespace reprise::cli
