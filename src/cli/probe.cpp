#include "cli/probe.hpp"

#include <stdexcept>

#include "support/installation.hpp"
#include "support/os/process.hpp"
#include "support/text.hpp"

namespace reprise::cli {
namespace {

constexpr std::chrono::seconds kProbeLimit{180};

Json askProbe(Side side, Mode mode, double seconds, const os::Command& arguments) {
  const auto limit = kProbeLimit + std::chrono::ceil<std::chrono::seconds>(std::chrono::duration<double>(seconds));
  os::Command command{commandPath(), "probe", "--limit", std::to_string(limit.count() + 1)};
  command.insert(command.end(), arguments.begin(), arguments.end());

  auto environment = os::environment();
  if (side == Side::Driver) environment.erase("OPENCL_LAYERS");
  environment["REPRISE_MODE"] = modeName(mode);
  environment.erase("REPRISE_TRACE");
  environment.erase("REPRISE_REPORT");
  environment.erase("REPRISE_REPORT_FILE");
  const auto finished = os::runChild(command, environment, "", limit);

  // A driver may print too.
  for (const auto& line : split(finished.output, "\n")) {
    const auto reply = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (finished.failure.empty() && reply.contains("answer")) return reply["answer"];
  }
  const auto said = join(split(finished.errors, "\n"), "; ");
  throw std::runtime_error("the test process " + (finished.failure.empty() ? "gave no answer" : finished.failure) +
                           (said.empty() ? "" : ": " + said));
}

}  // namespace

Json probeDevices(Side side) { return askProbe(side, settings().mode, 0, {}); }

Json probeWorkloads(Side side, unsigned deviceNumber, double seconds, Mode mode) {
  return askProbe(side, mode, seconds,
                  {"--device", std::to_string(deviceNumber), "--seconds", std::to_string(seconds)});
}

}  // namespace reprise::cli
