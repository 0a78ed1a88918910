// Kernels that run again and again, from the host or from a command buffer, and which backend has measured fastest.
// loop_periods.cpp has that choice for a loop that waits often, and loop_runs.cpp for runs that were held back.
#pragma once

#include <chrono>
#include <map>
#include <string>

#include "plan/admission.hpp"
#include "plan/dependence_survey.hpp"
#include "plan/loop_backends.hpp"
#include "plan/loop_explanations.hpp"
#include "plan/loop_history.hpp"

namespace reprise::plan {

// Any thread may use it.
class Loop : public std::enable_shared_from_this<Loop> {
 public:
  // Times are kept apart for launches of different sizes, and for runs of different lengths.
  using Scale = std::uint32_t;
  static Scale scaleOf(double itemsPerCommand, std::uint64_t commands);

  static std::shared_ptr<Loop> ofHost(std::shared_ptr<Resources> resources, Functions functions);
  static std::shared_ptr<Loop> ofCommandBuffer(std::shared_ptr<Resources> resources, Functions functions);
  // It starts to load what won before.
  static std::shared_ptr<Loop> fromCache(std::shared_ptr<Resources> resources, const RememberedLoop& remembered);

  [[nodiscard]] const std::vector<graph::FunctionId>& functions() const { return functions_; }
  [[nodiscard]] bool contains(graph::FunctionId function) const;
  [[nodiscard]] LoopBackends& backends() const { return *backends_; }
  [[nodiscard]] DependenceSurvey& dependences() { return dependences_; }
  [[nodiscard]] Admission& admission() { return admission_; }
  [[nodiscard]] LoopExplanations& explanations() { return explanations_; }
  [[nodiscard]] observe::LoopRecord& record() const { return record_; }

  // A loop that waits often is timed by the application's own pace, in periods. Null for a period on the driver.
  std::shared_ptr<const backend::live::Live> chooseForPeriod();
  // Whether the next period may be a long one on the driver, in which nothing is watched.
  bool mayRest(bool hasRunsToMerge);
  void notePeriod(Way way, std::uint64_t commands, double nanoseconds);
  void noteUntimedPeriod(std::uint64_t commands, double nanoseconds);
  void noteLiveLaunch();
  // The period that has just ended had several commands between two waits.
  void considerShortRuns(double nanoseconds);
  // Whether a live period that has not ended has already taken far longer than the driver would.
  bool isLosing(std::uint64_t commands, double nanoseconds);
  [[nodiscard]] bool liveHasLost() const { return liveHasLost_.load(std::memory_order_relaxed); }

  // Runs that were held back are timed one by one.
  struct Choice {
    Way way = Driver;
    std::uint64_t mostCommands = 0;
    bool isTimed = false;
  };
  // Whether holding back launches like the latest ones is likely to pay.
  [[nodiscard]] bool wantsBacklog() const { return wantsBacklog_.load(std::memory_order_relaxed); }
  // Asks for the backends that the loop has earned by now. Returns whether that includes inlining.
  bool requestBackends();
  // For how long each element-wise launch may wait for the next, to be merged with it: as long as it would run alone.
  double patience();
  // 0 until it is known.
  std::chrono::nanoseconds timeOnDriver(std::uint64_t commands);
  Choice chooseForRun(Scale scale, Ways offered);
  void noteRun(Scale scale, Way way, std::uint64_t commands, std::uint64_t launches, double nanoseconds);
  void noteUntimed(std::uint64_t commands);
  // The driver has run these as they came, and they were not timed. So they took no longer than this.
  void noteKeptUp(std::uint64_t commands, double nanoseconds);
  // A node that cannot be fused has ended a run before it was long enough.
  void noteInterruption();
  // The application breaks its commands into runs that are too short to hold back.
  void noteShortRuns();
  // The same commands run on another backend.
  void noteRefusal(Way way, const std::string& cause);

  std::shared_ptr<Loop> predecessor;  // Serves until this one's backends arrive. The planner's lock guards it.

 private:
  // A launch's overhead is some microseconds, so one that takes this long has less to gain than the tuner's margin.
  static constexpr double kHeavyNanoseconds = 100e3;
  // Inlining saves about a microsecond more.
  static constexpr double kHeavyForInliningNanoseconds = 20e3;
  // What long launches touch is worked out for one that has run for this long.
  static constexpr double kHotAndHeavyNanoseconds = 50e6;
  static constexpr std::array<const char*, kWays> kWayNames{"driver", "interpreter", "compiled", "live",
                                                            "merged", "overlapped",  "staged"};

  Loop(std::shared_ptr<Resources> resources, std::vector<graph::FunctionId> functions, std::vector<std::string> names,
       bool isRecorded);
  static std::shared_ptr<Loop> of(std::shared_ptr<Resources> resources, Functions functions, bool isRecorded);
  void openBackends(Functions functions, std::shared_ptr<const backend::Fusion> fusion);
  void noteCompilation(const std::string& failure);
  // A command of a long run that takes longer than this gains only from being merged or overlapped.
  [[nodiscard]] double heavyInRuns() const;

  // The caller of these has the lock.
  Tuner& tunerFor(Scale scale);
  void noteScale(Scale scale, Ways offered);
  [[nodiscard]] Tuner::Choice chooseInRuns(const Tuner& tuner, Ways offered) const;
  void reconsider();
  void logTime(Way way, std::uint64_t commands, std::uint64_t launches, double nanoseconds);
  void judge(const Tuner& tuner, double heavyNanoseconds);
  void rememberIfChanged();

  const std::shared_ptr<Resources> resources_;
  const std::vector<graph::FunctionId> functions_;  // Ordered.
  observe::LoopRecord& record_;
  LoopExplanations explanations_;
  const bool isRecorded_;
  const bool hidesLaunches_;
  bool isRemembered_ = false;  // Set before any other thread has the loop.
  std::shared_ptr<LoopBackends> backends_;
  DependenceSurvey dependences_;
  Admission admission_;
  std::atomic<bool> wantsBacklog_ = true;
  std::atomic<bool> liveHasLost_ = false;
  std::atomic<bool> hasShortRuns_ = false;
  std::atomic<std::uint64_t>& liveLaunches_;  // In this period.
  std::atomic<std::uint64_t> keptUp_ = 0;

  std::mutex mutex_;  // Guards the rest.
  Tuner waiting_;
  std::map<Scale, Tuner> streaming_;
  Scale scale_ = 0;         // That of most of the latest commands,
  Ways offered_;            // what could have run them,
  std::int32_t votes_ = 0;  // and by how many they outnumber the others.
  double streamedNanoseconds_ = 0;
  double busyAt_ = 0;  // That time, when a quicker backend than the interpreter was last on its way.
  double shortRunNanoseconds_ = 0;
  bool mayMergeShortRuns_ = false;
  std::uint64_t untimed_ = 0;  // Commands since the driver was last timed,
  std::uint64_t retimeAt_;     // and how many call for that again.
  std::uint32_t interruptions_ = 0;
  LoopHistory history_;
};

}  // namespace reprise::plan
