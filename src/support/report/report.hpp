// What was gained, and what was in the way. The text and the JSON show the same.
#pragma once

#include <optional>

#include "support/report/measurements.hpp"
#include "support/report/records.hpp"

namespace reprise::observe {

// What stands behind most of an estimate of the time saved.
enum class Basis : std::uint8_t { Measured, Remembered, Assumed };
// For a fused launch that was not timed against the driver. A driver's enqueue call alone takes about as long.
constexpr double kAssumedSavingSeconds = 2e-6;

struct Totals {
  std::uint64_t launches = 0;
  std::uint64_t fused = 0;
  std::uint64_t merged = 0;
  std::uint64_t overlapped = 0;
  double secondsSaved = 0;    // Negative for a loss.
  double secondsAtStake = 0;  // What fusing the other launches could save.

  [[nodiscard]] std::uint64_t unfused() const { return launches - fused; }
};

struct LoopReport : Totals {
  enum class Kind : std::uint8_t { HostLoop, CommandBuffer, NoLoop };

  Kind kind = Kind::HostLoop;
  std::vector<std::string> kernels;
  std::map<std::string, std::uint64_t, std::less<>> backends;  // Fused launches.
  std::vector<Obstacle> causes;                                // Each with its remedy.
};

struct KernelLaunches {
  std::uint64_t byHost = 0;
  std::uint64_t byKernels = 0;
};

struct Report : Totals {
  Basis basis = Basis::Measured;
  std::uint64_t served = 0;       // Launches that the driver cannot run.
  std::vector<LoopReport> loops;  // The most time at stake first.
  std::map<std::string, KernelLaunches> kernels;
  std::optional<Measurements> measurements;
};

Report makeReport(const Facts& facts, std::optional<Measurements> measurements);

// The report's first lines, a sentence or two each.
std::vector<std::string> answerOf(const Report& report);
std::string textOf(const Report& report);
std::string jsonOf(const Report& report);

}  // namespace reprise::observe
