#include "support/report/records.hpp"

#include <algorithm>

#include "support/immortal.hpp"

namespace reprise::observe {
namespace {

// A reason can quote the driver, so there may be no end of them.
constexpr std::size_t kMostObstacles = 512;

// The driver is timed on a few commands, so one disturbance could be multiplied by all the others. A command is taken
// to save at most a slow driver's overhead, and a few times its own time.
constexpr double kMostOverheadNanoseconds = 20e3;
constexpr double kMostSavedPerOwnTime = 3;

struct Records {
  std::mutex mutex;  // A loop's own lock may be taken under it.
  std::map<std::string, KernelRecord, std::less<>> kernels;
  std::map<std::pair<std::vector<std::string>, bool>, LoopRecord> loops;
  std::string whyNoFusion;
};

template <class Map>
auto& rowOf(Map& map, std::string_view name) {
  const auto found = map.find(name);
  return found != map.end() ? found->second : map[std::string(name)];
}

}  // namespace

KernelRecord& kernelRecord(std::string_view name) {
  auto& all = immortal<Records>();
  const std::lock_guard lock(all.mutex);
  return rowOf(all.kernels, name);
}

LoopRecord& loopRecord(std::vector<std::string> kernels, bool isCommandBuffer) {
  std::ranges::sort(kernels);
  kernels.erase(std::unique(kernels.begin(), kernels.end()), kernels.end());
  auto& all = immortal<Records>();
  const std::lock_guard lock(all.mutex);
  return all.loops.try_emplace({kernels, isCommandBuffer}, kernels, isCommandBuffer).first->second;
}

void noteNoFusion(std::string_view reason) {
  auto& all = immortal<Records>();
  const std::lock_guard lock(all.mutex);
  if (all.whyNoFusion.empty()) all.whyNoFusion = reason;
}

Facts gatherFacts() {
  auto& all = immortal<Records>();
  const std::lock_guard lock(all.mutex);
  Facts facts{{}, {}, all.whyNoFusion};
  for (const auto& [key, loop] : all.loops) facts.loops.push_back(loop.facts());
  for (const auto& [name, it] : all.kernels) {
    facts.kernels[name] = {it.launches.get(), it.hindered.get(), it.served.get(), it.replayed.get(), it.isForeign};
  }
  return facts;
}

LoopRecord::LoopRecord(std::vector<std::string> kernels, bool isCommandBuffer) {
  facts_.kernels = std::move(kernels);
  facts_.isCommandBuffer = isCommandBuffer;
}

void LoopRecord::noteFused(std::string_view backend, std::uint64_t launches, std::uint64_t commands,
                           const Costs& costs) {
  const std::lock_guard lock(mutex_);
  rowOf(facts_.fused, backend) += launches;
  if (costs.driver == 0 || costs.fused == 0) return;
  (costs.isRemembered ? facts_.comparedWithRemembered : facts_.compared) += launches;
  const double plausible = kMostOverheadNanoseconds + (kMostSavedPerOwnTime * costs.fused);
  facts_.savedNanoseconds +=
      static_cast<double>(commands) *
      (costs.savesWork ? costs.driver - costs.fused : std::min(costs.driver - costs.fused, plausible));
}

std::atomic<std::uint64_t>& LoopRecord::runningCount(std::string_view backend) {
  const std::lock_guard lock(mutex_);
  return rowOf(running_, backend);
}

void LoopRecord::noteVerdict(Verdict verdict, double driverNanoseconds) {
  const std::lock_guard lock(mutex_);
  const auto isMeasured = [](Verdict it) { return it != Verdict::Open && it != Verdict::TooLong; };
  if (isMeasured(verdict) || !isMeasured(facts_.verdict)) facts_.verdict = verdict;
  if (driverNanoseconds != 0) facts_.driverNanoseconds = driverNanoseconds;
}

void LoopRecord::noteObstacle(Obstacle obstacle) {
  const std::lock_guard lock(mutex_);
  auto& known = facts_.obstacles;
  if (known.size() < kMostObstacles && std::ranges::find(known, obstacle) == known.end()) {
    known.push_back(std::move(obstacle));
  }
}

void LoopRecord::noteRemembered() {
  const std::lock_guard lock(mutex_);
  facts_.isRemembered = true;
}

void LoopRecord::noteCompilationBegun() {
  const std::lock_guard lock(mutex_);
  ++facts_.compilations;
}

void LoopRecord::noteCompilationEnded() {
  // The names never change, so they need no lock.
  std::uint64_t launches = 0;
  for (const auto& name : facts_.kernels) {
    const auto& kernel = kernelRecord(name);
    launches += (facts_.isCommandBuffer ? kernel.replayed : kernel.launches).get();
  }
  const std::lock_guard lock(mutex_);
  --facts_.compilations;
  if (!facts_.hasCompiled) facts_.launchesBeforeCompiled = launches;
  facts_.hasCompiled = true;
}

LoopFacts LoopRecord::facts() const {
  const std::lock_guard lock(mutex_);
  auto facts = facts_;
  for (const auto& [backend, count] : running_) facts.fused[backend] += count;
  std::erase_if(facts.fused, [](const auto& row) { return row.second == 0; });
  facts.merged = merged.get();
  facts.overlapped = overlapped.get();
  facts.replayed = replayed.get();
  return facts;
}

}  // namespace reprise::observe
