// What earlier processes found out about a loop, and what this one adds for the next. It calls nothing, and has no
// lock.
#pragma once

#include "plan/dependence_survey.hpp"
#include "plan/loop_cache.hpp"

namespace reprise::plan {

class LoopHistory {
 public:
  LoopHistory() = default;
  // A short program would never outlive a loss that came from a busy device, unless some runs doubt it.
  // `random` decides whether this one does.
  LoopHistory(RememberedLoop remembered, std::uint32_t random);

  [[nodiscard]] const RememberedLoop& known() const { return known_; }
  // By the earlier processes, if there were any. Having run before, the loop need not prove hot for these.
  [[nodiscard]] Ways untried() const { return untried_; }
  // Of the live kernel and the interpreter: whether to load it at once. `hasOther` if the other is on its way.
  [[nodiscard]] bool startsWith(Way way, bool hasOther) const;

  struct Findings {
    std::shared_ptr<const backend::Fusion> fusion;  // Null until the loop's programs are lowered.
    Ways requested;
    bool mergesShortRuns;
    const Tuner& waiting;
    const Tuner& streaming;
    const DependenceSurvey& dependences;
  };
  // Returns whether `known()` has changed, and should be stored.
  bool add(const Findings& findings);

 private:
  RememberedLoop known_;
  Ways untried_;
  std::uint32_t changes_ = 0;
};

}  // namespace reprise::plan
