// The report as it is printed.
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "support/report/wording.hpp"
#include "support/settings.hpp"

namespace reprise::observe {
namespace {

constexpr std::size_t kCallsShown = 8;

std::string fusedLines(const LoopReport& loop) {
  std::vector<std::string> parts;
  parts.reserve(loop.backends.size());
  for (const auto& [backend, launches] : loop.backends) parts.push_back(fmt::format("{} {}", backend, launches));
  auto text = fmt::format("  fused, {}: {}\n    {}; by backend: {}\n", launchesText(loop.fused),
                          kernelsText(loop.kernels), savingText(loop.secondsSaved), join(parts, ", "));
  if (loop.merged + loop.overlapped == 0) return text;
  return text + fmt::format("    {} launches merged, {} overlapped\n", loop.merged, loop.overlapped);
}

std::string loopLines(const LoopReport& loop) {
  constexpr std::array kLabels{"also", "not merged", "not overlapped"};
  std::string text = loop.fused != 0 ? fusedLines(loop) : "";
  for (const auto& cause : loop.causes) {
    if (&cause == &loop.causes.front() && cause.prevents == Gain::Fusing) {
      text += fmt::format("  not fused: {}: {}\n    {}, with about {} at stake\n", kernelsText(loop.kernels),
                          causeText(cause), launchesText(loop.unfused()), timeText(loop.secondsAtStake));
    } else {
      text += fmt::format("    {}: {}\n", kLabels.at(static_cast<std::size_t>(cause.prevents)), causeText(cause));
    }
    text += fmt::format("    remedy: {}\n", cause.remedy);
  }
  return text;
}

std::string timeLines(const Measurements& measured) {
  std::string text = "Time\n";
  for (std::size_t use = 0; use < kUses; ++use) {
    const auto seconds = measured.seconds.at(use);
    text += fmt::format("  {:>12} {:>12}  {}\n", timeText(seconds), percentText(seconds, measured.totalSeconds()),
                        useText(static_cast<Use>(use)));
  }
  return text;
}

std::string launchLines(const Report& report) {
  if (report.kernels.empty()) return "";
  auto text = fmt::format("Launches\n  {:>12} {:>12}\n", "by the host", "by kernels");
  for (const auto& [name, count] : report.kernels) {
    text += fmt::format("  {:>12} {:>12}  {}\n", count.byHost, count.byKernels, name);
  }
  return text;
}

std::string deviceEnqueueLines(const DeviceEnqueueTotals& totals) {
  if (totals.launches.empty() && totals.leakedEvents == 0) return "";
  return fmt::format(
      "Device enqueue\n  greatest depth: {}\n  peak arena use: {} bytes of {} (REPRISE_MEMORY)\n  leaked events: {}\n",
      totals.depth, totals.peakBytes, formatBytes(settings().memory), totals.leakedEvents);
}

std::string callLines(std::span<const CallTotals> calls) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  auto text = fmt::format("Where the host waited\n  {:>12} {:>12} {:>12}\n", "calls", "total ms", "longest ms");
  for (const auto& call : calls.first(std::min(calls.size(), kCallsShown))) {
    text += fmt::format("  {:>12} {:>12.3f} {:>12.3f}  {}\n", call.count, Milliseconds(call.total).count(),
                        Milliseconds(call.longest).count(), call.name);
  }
  return text;
}

}  // namespace

std::string textOf(const Report& report) {
  auto text = "Reprise report\n  " + join(answerOf(report), "\n  ") + "\n";
  if (!report.loops.empty()) text += "Loops, by the time at stake\n";
  for (const auto& loop : report.loops) text += loopLines(loop);
  const auto& measured = report.measurements;
  if (!measured) return text + launchLines(report);
  return text + timeLines(*measured) + launchLines(report) + deviceEnqueueLines(measured->deviceEnqueue) +
         callLines(measured->calls);
}

}  // namespace reprise::observe
