#include "plan/loop_detector.hpp"

#include <algorithm>

namespace reprise::plan {
namespace {

// A function that stays away for more launches than this is new when it comes back.
constexpr std::uint64_t kLongestAbsence = 2048;
constexpr std::uint64_t kRecurrences = 4;
// Fewer launches than this may show only an inner loop, and are not worth a compilation.
constexpr std::uint64_t kShortestLoop = 32;

}  // namespace

LoopDetector::Function& LoopDetector::note(graph::FunctionId id) {
  ++launches_;
  if (functions_.size() > sweepAt_) {
    std::erase_if(functions_, [&](const auto& entry) {
      return launches_ - entry.second.last > (entry.second.loop ? 256 : 1) * kLongestAbsence;
    });
    sweepAt_ = 2 * functions_.size() + 64;
  }
  auto& function = functions_[id];
  if (function.launches == 0 || launches_ - function.last > kLongestAbsence) {
    function.first = launches_;
    function.launches = 0;
  }
  function.last = launches_;
  ++function.launches;
  return function;
}

LoopDetector::Function* LoopDetector::find(graph::FunctionId id) {
  const auto found = functions_.find(id);
  return found == functions_.end() ? nullptr : &found->second;
}

std::vector<graph::FunctionId> LoopDetector::loopAround(const Function& function) {
  std::vector<graph::FunctionId> loop;
  const bool isEstablished =
      function.launches >= kRecurrences && launches_ - std::max(function.first, lastLoopAt_) >= kShortestLoop;
  if (isEager_ ? function.launches < 2 : !isEstablished) return loop;
  lastLoopAt_ = launches_;
  for (const auto& [id, other] : functions_) {
    if (other.last >= function.first && (isEager_ || other.launches >= 2)) loop.push_back(id);
  }
  std::ranges::sort(loop);
  return loop;
}

}  // namespace reprise::plan
