#include "plan/loop_history.hpp"

namespace reprise::plan {
namespace {

// Each costs a write to the disk.
constexpr std::uint32_t kMostChanges = 16;

}  // namespace

LoopHistory::LoopHistory(RememberedLoop remembered, bool doubtsLosses) : known_(std::move(remembered)) {
  if (known_.whenWaiting || known_.whenStreaming || known_.mergesShortRuns) untried_ = ~known_.tried;
  if (!doubtsLosses) return;
  if (known_.whenWaiting == Driver) known_.whenWaiting.reset(), known_.costs.live = 0;
  if (known_.whenStreaming == Driver) known_.whenStreaming.reset();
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
  if (const auto verdict = waiting.verdict()) now.whenWaiting = verdict;
  if (now.costs.driver == 0) now.costs.driver = static_cast<std::uint64_t>(waiting.cost(Driver));
  if (now.costs.live == 0) now.costs.live = static_cast<std::uint64_t>(waiting.cost(Live));
  if (const auto verdict = streaming.verdict()) {
    now.whenStreaming = verdict;
    if (now.streamingCost == 0) now.streamingCost = static_cast<std::uint64_t>(streaming.cost(Driver));
  }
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
