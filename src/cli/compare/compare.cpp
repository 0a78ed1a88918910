// `reprise compare`: runs a command with and without the layer, and says what changed.
#include <fmt/core.h>

#include <fstream>

#include "cli/commands.hpp"
#include "cli/compare/agreement.hpp"
#include "cli/compare/comparison_text.hpp"
#include "cli/compare/statistics.hpp"

namespace reprise::cli {
namespace {

constexpr std::size_t kMostMessages = 10;

void announce(const Comparison& comparison, std::size_t runs) {
  const bool losesInput = Supervisor::inputType() == std::filesystem::file_type::fifo;
  fmt::print(stderr, "reprise: {} will run {} times, bare and under the layer, and do what it does each time\n{}",
             comparison.command.front(), runs,
             losesInput ? "reprise: the runs get no input, since a pipe cannot be read again; use < FILE\n" : "");
}

void showProgress(std::size_t taken, std::size_t all) {
  if (isatty(STDERR_FILENO) == 0) return;
  fmt::print(stderr, "\r\033[K{}", taken < all ? fmt::format("run {} of {}", taken + 1, all) : "");
}

std::optional<double> timeOf(const Run& run, const std::optional<TimePattern>& pattern) {
  if (!pattern) return run.ending.seconds;
  const double time = pattern->sumIn(run.output) + pattern->sumIn(run.errors);
  if (time > 0) return time;
  if (!run.ending.clean && run.side == Side::Layer) return std::nullopt;
  throw std::runtime_error(fmt::format("--time-pattern found no time above 0 in a {}, which ended with {}",
                                       run.side == Side::Layer ? "run under the layer" : "bare run", run.ending.how));
}

// Null if the runs did not all do the same work.
Json compareTimes(const std::vector<Run>& runs, Phase phase) {
  std::vector<double> bare;
  std::vector<double> layered;
  for (const auto& run : runs) {
    if (run.phase != phase) continue;
    if (!run.time || run.ending.timedOut || run.ending.how != runs.front().ending.how) return nullptr;
    (run.side == Side::Driver ? bare : layered).push_back(*run.time);
  }
  const auto speedUp = estimateSpeedUp(bare, layered);
  return {{"bare", {{"median", median(bare)}, {"times", bare}}},
          {"reprise", {{"median", median(layered)}, {"times", layered}}},
          {"ratio", speedUp.ratio},
          {"low", speedUp.low},
          {"high", speedUp.high},
          {"withinNoise", speedUp.withinNoise}};
}

// Such as that the layer was not loaded, which would otherwise pass for "no gain".
std::vector<std::string> layerMessages(const std::vector<Run>& runs) {
  std::vector<std::string> messages;
  for (const auto& run : runs) {
    std::ifstream errors(run.errors);
    for (std::string line; run.side == Side::Layer && messages.size() < kMostMessages && std::getline(errors, line);) {
      if (line.starts_with("reprise: ") && std::ranges::count(messages, line) == 0) messages.push_back(line);
    }
  }
  return messages;
}

int runAndCompare(const Comparison& comparison) {
  std::optional<TimePattern> pattern;
  if (comparison.timePattern) pattern.emplace(*comparison.timePattern);
  const auto turns = schedule(comparison.rounds);
  announce(comparison, turns.size());
  Runner runner(comparison);
  std::vector<Run> runs;
  for (const auto& turn : turns) {
    showProgress(runs.size(), turns.size());
    runs.push_back(runner.take(turn));
    runs.back().time = timeOf(runs.back(), pattern);
  }
  showProgress(runs.size(), turns.size());

  bool agrees = true;
  const auto record = [&](const Agreement& agreement) {
    constexpr std::array kNames{"same", "varies", "differs", "missing"};
    agrees = agrees && (agreement.verdict == Verdict::Same || agreement.verdict == Verdict::Varies);
    return Json{{"verdict", kNames[static_cast<std::size_t>(agreement.verdict)]}, {"detail", agreement.detail}};
  };
  Json result{{"command", comparison.command},
              {"runs", runs.size()},
              {"clock", pattern ? "pattern" : "wall"},
              {"cold", compareTimes(runs, Phase::Cold)},
              {"warm", compareTimes(runs, Phase::Warm)},
              {"exit", record(compareEndings(runs))},
              {"output", record(compareOutputs(runs, pattern))},
              {"files", Json::object()},
              {"messages", layerMessages(runs)}};
  for (std::size_t i = 0; i < comparison.files.size(); ++i) {
    result["files"][comparison.files[i]] = record(compareFiles(runs, i));
  }
  fmt::print("{}", comparison.asJson ? jsonText(result, 2) + "\n" : comparisonText(result));
  return agrees ? 0 : 1;
}

}  // namespace

int compare(const Comparison& comparison) try {
  return runAndCompare(comparison);
} catch (const Interrupted& interruption) {
  // Ending by the signal lets a shell's loop stop too.
  std::raise(interruption.signal);
  return kOwnFailure;
} catch (const BadPattern& error) {
  fmt::print(stderr, "reprise: --time-pattern {}\n", error.what());
  return kMisuse;
} catch (const NotStarted& error) {
  return reportNotStarted(error);
}

}  // namespace reprise::cli
