#include "support/report/causes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "support/report/wording.hpp"

namespace reprise::observe {
namespace {

// The first launches of every loop, and the driver's trials, are not fused. That needs no explaining.
constexpr std::uint64_t kLaunchesPerUsualUnfused = 10;

constexpr const char* kHindered = "its queue may have been waiting for a user event";
constexpr const char* kForeign = "its program is not from source, nor from a binary that Reprise saved";

bool preventsFusing(const Obstacle& obstacle) { return obstacle.prevents == Gain::Fusing; }

std::string whyNotChosen(const LoopFacts& facts) {
  switch (facts.verdict) {
    case Verdict::NoFaster:
      return "fusion measured no faster";
    case Verdict::NoFasterBefore:
      return "fusion measured no faster in an earlier run";
    case Verdict::TooLong:
      return fmt::format("a command takes {} with the host's work around it, which hides the cost of a launch",
                         timeText(facts.driverNanoseconds / 1e9));
    default:
      return "";
  }
}

std::string whyNotInTime(const LoopFacts& facts, std::uint64_t unfused) {
  if (!facts.hasCompiled && facts.compilations == 0) return "it ran too briefly to be timed";
  if (!facts.hasCompiled) {
    return facts.isRemembered ? "the fused kernel was still loading, or compiling for an earlier run"
                              : "the fused kernel was still compiling";
  }
  if (2 * facts.launchesBeforeCompiled < unfused)
    return "its launches went to timing the driver, or came in short runs";
  return fmt::format("the fused kernel was still {} during the first {}", facts.isRemembered ? "loading" : "compiling",
                     launchesText(facts.launchesBeforeCompiled));
}

}  // namespace

std::vector<Obstacle> causesInLoop(const LoopFacts& facts, const Totals& totals, const KernelFacts& kernels,
                                   const std::string& whyNoFusion) {
  std::vector<Obstacle> causes;
  std::ranges::copy_if(facts.obstacles, std::back_inserter(causes), preventsFusing);
  const auto add = [&](std::string reason) { causes.push_back({Gain::Fusing, "", std::move(reason)}); };
  if (totals.unfused() * kLaunchesPerUsualUnfused > totals.launches) {
    if (2 * kernels.hindered > totals.unfused()) add(kHindered);
    if (auto reason = whyNotChosen(facts); !reason.empty()) add(std::move(reason));
    if (causes.empty() && !whyNoFusion.empty()) add(whyNoFusion);
    if (causes.empty()) add(kernels.isForeign ? kForeign : whyNotInTime(facts, totals.unfused()));
  }
  std::ranges::remove_copy_if(facts.obstacles, std::back_inserter(causes), preventsFusing);
  return causes;
}

Obstacle causeOutsideLoops(const KernelFacts& kernels, const std::string& whyNoFusion) {
  const auto reason = [&]() -> std::string {
    if (kernels.launches < kFewestLoopLaunches) return "too few launches for a loop";
    if (!whyNoFusion.empty()) return whyNoFusion;
    if (2 * kernels.hindered > kernels.launches) return kHindered;
    return kernels.isForeign ? kForeign : "no kernel recurred often enough";
  };
  return {Gain::Fusing, "", reason()};
}

}  // namespace reprise::observe
