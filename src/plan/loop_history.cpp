#include "plan/loop_history.hpp"

#include <algorithm>

namespace reprise::plan {
namespace {

// Each costs a write to the disk.
constexpr std::uint32_t kMostChanges = 16;
// A trial can cost a short program a good part of its time, so a loss that holds is doubted ever more rarely.
constexpr std::array kRunsPerDoubt{4U, 16U, 64U};

}  // namespace

LoopHistory::LoopHistory(RememberedLoop remembered, std::uint32_t random) : known_(std::move(remembered)) {
  if (known_.whenWaiting || known_.whenStreaming || known_.mergesShortRuns) untried_ = ~known_.tried;
  const auto runs = kRunsPerDoubt[std::min<std::size_t>(known_.doubts, kRunsPerDoubt.size() - 1)];
  if (random % runs != 0 || (known_.whenWaiting != Driver && known_.whenStreaming != Driver)) return;
  ++known_.doubts;
  if (known_.whenWaiting == Driver) known_.whenWaiting.reset(), known_.costs.live = 0;
  if (known_.whenStreaming == Driver) known_.whenStreaming.reset(), known_.costs.live = 0;
}

bool LoopHistory::startsWith(Way way, bool hasOther) const {
  const auto &waiting = known_.whenWaiting, &streaming = known_.whenStreaming;
  const bool standsIn = streaming && streaming != Driver && streaming != Merged && !hasOther;
  return known_.requested[way] && ((!waiting && !streaming) || standsIn || waiting == way || streaming == way);
}

bool LoopHistory::add(const Findings& findings) {
  if (changes_ == kMostChanges) return false;
  const auto& [fusion, requested, mergesShortRuns, waiting, streaming, dependences] = findings;
  auto now = known_;
  if (!now.fusion) now.fusion = fusion;
  now.requested |= requested;
  now.mergesShortRuns |= mergesShortRuns;
  const auto noteVerdict = [&](std::optional<Way>& known, const Tuner& tuner) {
    const auto verdict = tuner.verdict();
    if (verdict && verdict != Driver && !known) now.doubts = 0;
    if (verdict) known = verdict;
  };
  noteVerdict(now.whenWaiting, waiting);
  noteVerdict(now.whenStreaming, streaming);
  if (now.costs.driver == 0) now.costs.driver = static_cast<std::uint64_t>(waiting.cost(Driver));
  if (now.costs.live == 0)
    now.costs.live = static_cast<std::uint64_t>((now.costs.areOfLongRun ? streaming : waiting).cost(Live));
  if (now.streamingCost == 0 && streaming.verdict())
    now.streamingCost = static_cast<std::uint64_t>(streaming.cost(Driver));
  for (const Way way : {Interpreter, Compiled, Live, Merged, Overlapped}) {
    if (streaming.isMeasured(way)) now.tried.set(way);
  }
  // A later survey may still find something.
  for (const auto& [way, isIdle] : {std::pair(Merged, dependences.foundNothingToMerge()),
                                    std::pair(Overlapped, dependences.foundNothingToOverlap())}) {
    const bool isOpen = untried_.none() || untried_[way];
    if (isOpen && !streaming.isMeasured(way)) now.tried.set(way, isIdle);
  }
  if (!now.fusion || now.fusion->modules.empty() || now == known_) return false;
  ++changes_;
  known_ = std::move(now);
  return true;
}

}  // namespace reprise::plan
