#include "support/report/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "support/text.hpp"

namespace reprise::observe {

std::string timeText(double seconds) {
  const auto in = [&](double perSecond, std::string_view unit) {
    const double number = std::abs(seconds) * perSecond;
    return fmt::format("{:.{}f} {}", number, number < 10 ? 1 : 0, unit);
  };
  if (std::abs(seconds) >= 1) return in(1, "s");
  return std::abs(seconds) >= 1e-3 ? in(1e3, "ms") : in(1e6, "us");
}

std::string launchesText(std::uint64_t launches) {
  return launches == 1 ? "1 launch" : fmt::format("{} launches", launches);
}

std::string percentText(double part, double whole) {
  if (part <= 0) return "0%";
  if (part >= whole) return "100%";
  const double percent = 100 * part / whole;
  return percent < 1 ? "<1%" : fmt::format("{:.0f}%", std::min(percent, 99.0));
}

std::string savingText(double seconds) { return (seconds < 0 ? "lost about " : "saved about ") + timeText(seconds); }

std::string kernelsText(const std::vector<std::string>& kernels) {
  constexpr std::size_t kNamed = 6;
  if (kernels.size() <= kNamed) return join(kernels, ", ");
  return fmt::format("{} and {} more", join(std::span(kernels).first(kNamed), ", "), kernels.size() - kNamed);
}

std::string causeText(const Obstacle& cause) {
  if (cause.kernel.empty()) return cause.reason;
  return fmt::format("kernel '{}'{}: {}", cause.kernel, cause.prevents == Gain::Fusing ? " is left out" : "",
                     cause.reason);
}

std::string_view useText(Use use) {
  constexpr std::array<std::string_view, kUses> kNames{
      "set-up before OpenCL",         "starting OpenCL",    "building programs", "kernels", "transfers",
      "launch calls and other calls", "the host's own work"};
  return kNames.at(static_cast<std::size_t>(use));
}

}  // namespace reprise::observe
