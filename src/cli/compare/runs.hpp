// The runs of one comparison: which there are, in what order, and with which caches.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "cli/compare/supervisor.hpp"
#include "cli/probe.hpp"

namespace reprise::cli {

// A warm-up is not timed, but its results are checked.
enum class Phase : std::uint8_t { Cold, WarmUp, Warm };

struct Turn {
  Phase phase;
  Side side;
};

struct Run : Turn {
  Ending ending;
  std::filesystem::path output;
  std::filesystem::path errors;
  // For each named file, the digest of what this run wrote. Empty if it did not write it.
  std::vector<std::string> files;
  std::optional<double> time{};  // What is compared. Nothing for a run that failed before it printed its time.
};

std::vector<Turn> schedule(unsigned rounds);

// Runs the command. What the runs printed lasts as long as this object.
class Runner {
 public:
  explicit Runner(const Comparison& comparison);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  Run take(Turn turn);

 private:
  [[nodiscard]] std::map<std::string, std::string> prepareEnvironment(Turn turn) const;

  const Comparison& comparison_;
  Supervisor supervisor_;
  std::filesystem::path scratch_;
  unsigned taken_ = 0;
};

}  // namespace reprise::cli
