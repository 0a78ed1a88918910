#include "support/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/settings.hpp"

namespace reprise::observe {
namespace {

constexpr std::size_t kCallsShown = 8;

double milliseconds(Clock::duration time) { return std::chrono::duration<double, std::milli>(time).count(); }

std::string loopLines(const Summary& summary) {
  std::string text = summary.loops.empty() ? "  none found: no kernel recurred often enough\n" : "";
  for (const auto& [kernels, loop] : summary.loops) {
    if (loop.fusedLaunches != 0) text += fmt::format("  fused, {} launches: {}\n", loop.fusedLaunches, kernels);
    if (loop.reason.empty() && loop.fusedLaunches != 0) continue;
    text += fmt::format("  not fused: {}: {}\n", kernels,
                        loop.reason.empty() ? "it ended before its fused kernel was ready" : loop.reason);
  }
  return text;
}

std::string callLines(const Summary& summary) {
  std::vector<std::pair<std::string, Summary::Calls>> calls(summary.calls.begin(), summary.calls.end());
  std::ranges::sort(calls, std::greater(), [](const auto& call) { return call.second.total; });
  calls.resize(std::min(calls.size(), kCallsShown));
  std::string text = fmt::format("  {:>12} {:>12} {:>12}\n", "calls", "total ms", "longest ms");
  for (const auto& [name, call] : calls) {
    text += fmt::format("  {:>12} {:>12.3f} {:>12.3f}  {}\n", call.count, milliseconds(call.total),
                        milliseconds(call.longest), name);
  }
  return text;
}

}  // namespace

std::string Summary::text() const {
  std::string text = fmt::format("Reprise report\nLaunches\n  {:>12} {:>12}\n", "by the host", "by kernels");
  for (const auto& [name, count] : launches) {
    text += fmt::format("  {:>12} {:>12}  {}\n", count.byHost, count.byDevice, name);
  }
  text += fmt::format(
      "Device enqueue\n  greatest depth: {}\n  peak arena use: {} bytes of {} (REPRISE_MEMORY)\n  leaked events: {}\n",
      depth, peakBytes, formatBytes(settings().memory), leakedEvents);
  return text + "Host loops\n" + loopLines(*this) + "Where the host waited\n" + callLines(*this);
}

}  // namespace reprise::observe
