// The first lines of the report: what was gained, or else why not.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "support/report/causes.hpp"
#include "support/report/wording.hpp"

namespace reprise::observe {
namespace {

// Less than this share of the time is not worth a user's trouble.
constexpr double kWorthwhileShare = 0.1;
// One use with this share explains the time alone.
constexpr double kTellingShare = 0.7;

std::string gainLine(const Report& report) {
  if (report.launches == 0) return "No kernel was launched.";
  if (report.fused == 0) return fmt::format("0% of {} fused, so no time saved.", launchesText(report.launches));
  auto line = fmt::format("{} of {} fused, which {}",
                          percentText(static_cast<double>(report.fused), static_cast<double>(report.launches)),
                          launchesText(report.launches), savingText(report.secondsSaved));
  if (report.measurements) line += " in a run of " + timeText(report.measurements->totalSeconds());
  if (report.basis == Basis::Remembered) line += ", by the driver's time in an earlier run";
  if (report.basis == Basis::Assumed) {
    line += fmt::format(", assuming {} for each launch that was not timed against the driver",
                        timeText(kAssumedSavingSeconds));
  }
  if (report.merged + report.overlapped == 0) return line + ".";
  return fmt::format("{}. Of those launches, {} were merged and {} overlapped.", line, report.merged,
                     report.overlapped);
}

// Such as "kernels take 97% of the time".
std::string timeClause(const Measurements& measured) {
  std::array<std::size_t, kUses> uses{};
  std::iota(uses.begin(), uses.end(), 0);
  std::ranges::sort(uses, std::greater(), [&](std::size_t use) { return measured.seconds.at(use); });
  const auto total = measured.totalSeconds();
  const auto share = [&](std::size_t use) { return percentText(measured.seconds.at(use), total); };
  const auto first = static_cast<Use>(uses[0]);
  const bool isPlural = first == Use::Kernels || first == Use::Transfers || first == Use::OtherCalls;
  auto clause = fmt::format("{} {} {} of the time", useText(first), isPlural ? "take" : "takes", share(uses[0]));
  if (measured.seconds.at(uses[0]) >= kTellingShare * total) return clause;
  return fmt::format("{}, and {} {}", clause, useText(static_cast<Use>(uses[1])), share(uses[1]));
}

// The one with the most time at stake.
const LoopReport* firstUnfused(const Report& report) {
  const auto found = std::ranges::find_if(report.loops, [&](const LoopReport& loop) {
    const bool isNegligible = loop.kind == LoopReport::Kind::NoLoop && loop.launches < kFewestLoopLaunches;
    return !isNegligible && !loop.causes.empty() && loop.causes.front().prevents == Gain::Fusing;
  });
  return found != report.loops.end() ? &*found : nullptr;
}

std::string stakeLine(const LoopReport& loop) {
  constexpr std::array kPlaces{"the loop of", "the command buffer of", "the launches of"};
  return fmt::format("About {} is at stake in {} {}: {}.", timeText(loop.secondsAtStake),
                     kPlaces.at(static_cast<std::size_t>(loop.kind)), kernelsText(loop.kernels),
                     causeText(loop.causes.front()));
}

}  // namespace

std::vector<std::string> answerOf(const Report& report) {
  std::vector lines{gainLine(report)};
  if (report.served != 0) {
    lines.push_back(
        fmt::format("Reprise itself ran {} with device enqueue or non-uniform groups.", launchesText(report.served)));
  }
  const auto& measured = report.measurements;
  const auto* const unfused = firstUnfused(report);
  const bool isLittle = measured && report.secondsAtStake < kWorthwhileShare * measured->totalSeconds();
  if (measured && (isLittle || unfused == nullptr)) {
    lines.push_back(
        fmt::format("Fusion has little{} to gain: {}.", report.fused != 0 ? " more" : "", timeClause(*measured)));
  }
  if (unfused != nullptr) {
    lines.push_back(stakeLine(*unfused));
    if (!isLittle) lines.push_back(fmt::format("Remedy: {}.", unfused->causes.front().remedy));
  } else if (report.fused == 0 && report.launches > report.served) {
    lines.push_back(
        fmt::format("There {} only {}.", report.launches == 1 ? "is" : "are", launchesText(report.launches)));
  }
  return lines;
}

}  // namespace reprise::observe
