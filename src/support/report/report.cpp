#include "support/report/report.hpp"

#include <algorithm>
#include <set>

#include "support/report/causes.hpp"

namespace reprise::observe {
namespace {

// About what a driver takes for a launch of nothing.
constexpr double kLaunchOverheadSeconds = 10e-6;

KernelFacts sumOver(const std::vector<std::string>& kernels, const Facts& facts) {
  KernelFacts sum;
  for (const auto& name : kernels) {
    const auto kernel = facts.kernels.find(name);
    if (kernel == facts.kernels.end()) continue;
    sum.launches += kernel->second.launches - std::min(kernel->second.served, kernel->second.launches);
    sum.hindered += kernel->second.hindered;
    sum.isForeign |= kernel->second.isForeign;
  }
  return sum;
}

bool shareKernel(const LoopFacts& one, const LoopFacts& other) {
  return !one.isCommandBuffer && !other.isCommandBuffer &&
         std::ranges::find_first_of(one.kernels, other.kernels) != one.kernels.end();
}

void absorb(LoopFacts& loop, const LoopFacts& part) {
  std::set<std::string> kernels(loop.kernels.begin(), loop.kernels.end());
  kernels.insert(part.kernels.begin(), part.kernels.end());
  loop.kernels.assign(kernels.begin(), kernels.end());
  for (const auto& [backend, launches] : part.fused) loop.fused[backend] += launches;
  loop.merged += part.merged;
  loop.overlapped += part.overlapped;
  loop.compared += part.compared;
  loop.comparedWithRemembered += part.comparedWithRemembered;
  loop.savedNanoseconds += part.savedNanoseconds;
  for (const auto& obstacle : part.obstacles) {
    if (std::ranges::count(loop.obstacles, obstacle) == 0) loop.obstacles.push_back(obstacle);
  }
  if (loop.verdict == Verdict::Open) loop.verdict = part.verdict;
  if (loop.driverNanoseconds == 0) loop.driverNanoseconds = part.driverNanoseconds;
  if (loop.compilations != 0 || loop.hasCompiled) return;
  loop.compilations = part.compilations;
  loop.hasCompiled = part.hasCompiled;
  loop.launchesBeforeCompiled = part.launchesBeforeCompiled;
}

// The planner finds a loop piece by piece, and recalls loops that this process may never run.
std::vector<LoopFacts> wholeLoops(const Facts& facts) {
  auto pieces = facts.loops;
  std::erase_if(pieces, [&](const LoopFacts& loop) {
    const auto launches = loop.isCommandBuffer ? loop.replayed : sumOver(loop.kernels, facts).launches;
    return loop.fused.empty() && launches < (loop.isRemembered ? kFewestLoopLaunches : 1);
  });
  std::ranges::sort(pieces, std::greater(), [](const LoopFacts& loop) { return loop.kernels.size(); });
  std::vector<LoopFacts> loops;
  for (auto& piece : pieces) {
    const auto whole = std::ranges::find_if(loops, [&](const LoopFacts& loop) { return shareKernel(loop, piece); });
    whole != loops.end() ? absorb(*whole, piece) : loops.push_back(std::move(piece));
  }
  return loops;
}

std::uint64_t assumedIn(const LoopFacts& facts, std::uint64_t fused) {
  return fused - facts.compared - facts.comparedWithRemembered;
}

LoopReport reportOn(const LoopFacts& facts, std::uint64_t launches) {
  LoopReport loop;
  loop.kind = facts.isCommandBuffer ? LoopReport::Kind::CommandBuffer : LoopReport::Kind::HostLoop;
  loop.kernels = facts.kernels;
  loop.backends = facts.fused;
  for (const auto& [backend, fused] : facts.fused) loop.fused += fused;
  // A command buffer's launches are counted when it ends.
  loop.launches = std::max(launches, loop.fused);
  loop.merged = facts.merged;
  loop.overlapped = facts.overlapped;
  loop.secondsSaved =
      facts.savedNanoseconds / 1e9 + static_cast<double>(assumedIn(facts, loop.fused)) * kAssumedSavingSeconds;
  const double each = facts.driverNanoseconds != 0 ? facts.driverNanoseconds / 1e9 : kLaunchOverheadSeconds;
  loop.secondsAtStake = static_cast<double>(loop.unfused()) * std::min(each, kLaunchOverheadSeconds);
  return loop;
}

std::vector<std::string> kernelsOutside(const std::vector<LoopFacts>& loops, const Facts& facts) {
  std::set<std::string> inside;
  for (const auto& loop : loops) {
    if (!loop.isCommandBuffer) inside.insert(loop.kernels.begin(), loop.kernels.end());
  }
  std::vector<std::string> outside;
  for (const auto& [name, kernel] : facts.kernels) {
    if (kernel.launches > kernel.served && !inside.contains(name)) outside.push_back(name);
  }
  return outside;
}

void addLoop(Report& report, LoopReport loop) {
  const std::vector<CallTotals> untimed;
  for (auto& cause : loop.causes) {
    if (cause.remedy.empty())
      cause.remedy = remedyFor(cause, report.measurements ? report.measurements->calls : untimed);
  }
  report.launches += loop.launches;
  report.fused += loop.fused;
  report.merged += loop.merged;
  report.overlapped += loop.overlapped;
  report.secondsSaved += loop.secondsSaved;
  report.secondsAtStake += loop.secondsAtStake;
  report.loops.push_back(std::move(loop));
}

void addKernels(Report& report, const Facts& facts) {
  for (const auto& [name, kernel] : facts.kernels) {
    if (kernel.launches + kernel.replayed != 0) report.kernels[name].byHost = kernel.launches + kernel.replayed;
    report.served += kernel.served;
  }
  report.launches += report.served;
  if (!report.measurements) return;
  for (const auto& [name, launches] : report.measurements->deviceEnqueue.launches) {
    report.kernels[name].byKernels = launches;
  }
}

}  // namespace

Report makeReport(const Facts& facts, std::optional<Measurements> measurements) {
  Report report;
  report.measurements = std::move(measurements);
  addKernels(report, facts);

  const auto loops = wholeLoops(facts);
  std::array<std::uint64_t, 3> byBasis{};
  for (const auto& found : loops) {
    const auto kernels = found.isCommandBuffer ? KernelFacts{found.replayed} : sumOver(found.kernels, facts);
    auto loop = reportOn(found, kernels.launches);
    loop.causes = causesInLoop(found, loop, kernels, facts.whyNoFusion);
    byBasis = {byBasis[0] + found.compared, byBasis[1] + found.comparedWithRemembered,
               byBasis[2] + assumedIn(found, loop.fused)};
    addLoop(report, std::move(loop));
  }
  report.basis = static_cast<Basis>(std::ranges::max_element(byBasis) - byBasis.begin());

  LoopFacts outside;
  outside.kernels = kernelsOutside(loops, facts);
  if (!outside.kernels.empty()) {
    const auto kernels = sumOver(outside.kernels, facts);
    auto rest = reportOn(outside, kernels.launches);
    rest.kind = LoopReport::Kind::NoLoop;
    rest.causes = {causeOutsideLoops(kernels, facts.whyNoFusion)};
    addLoop(report, std::move(rest));
  }
  std::ranges::sort(report.loops, std::greater(), &LoopReport::secondsAtStake);
  return report;
}

}  // namespace reprise::observe
