// The subcommands of `reprise`. Each returns the exit status, or throws with a message for the user.
#pragma once

#include <optional>
#include <string>
#include <system_error>
#include <vector>

namespace reprise::cli {

constexpr int kMisuse = 2;
// As env(1) and timeout(1) have them, so that they differ from most commands' own.
constexpr int kOwnFailure = 125;
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

// Returns only if the command cannot be started.
int run(const std::vector<std::string>& command);
// Says why, and returns the exit status.
int reportNotStarted(const std::system_error& error);

struct Comparison {
  std::vector<std::string> command;
  // Each side runs so many times cold, and as many warm.
  unsigned rounds = 5;
  std::vector<std::string> files;
  std::optional<std::string> timePattern;
  std::optional<double> timeoutSeconds;
  bool asJson = false;
};
// Returns 1 if the layer changes a result.
int compare(const Comparison& comparison);

int lower(const std::string& file, const std::vector<std::string>& buildOptions, unsigned deviceNumber);
// Of every device, unless one is chosen. Returns 1 if there is a problem.
int doctor(std::optional<unsigned> deviceNumber, bool asJson);
int bench(unsigned deviceNumber, double seconds, bool asJson);

// For the use of probe.hpp: runs the workloads on the device, or lists all devices.
int probe(std::optional<unsigned> deviceNumber, double seconds, unsigned limitSeconds);
// For the Python package's use: prints, as JSON, the settings' variables, and a loader that loads layers if the usual
// one does not.
int describe();
// For the layer's use: a CompileRequest on standard input, its CompileResult on standard output.
int compile();
// For the layer's use: has the driver compile the CompileJob on standard input (compile_service.hpp).
int prepare();

}  // namespace reprise::cli
