// Tells the log and the report why a loop, or one of its kernels, is not fused: once for each reason.
#pragma once

#include <mutex>
#include <set>
#include <string>

#include "graph/node.hpp"
#include "plan/tuner.hpp"
#include "support/observe.hpp"

namespace reprise::plan {

// Any thread may use it, under any lock.
class LoopExplanations {
 public:
  // `functions` are the loop's, in order, and outlive this.
  LoopExplanations(std::vector<std::string> names, const std::vector<graph::FunctionId>& functions, bool isRecorded,
                   observe::LoopRecord& record);

  [[nodiscard]] const std::string& loopName() const { return name_; }

  // These two are for the log alone. The report has them from the loop's figures.
  void logFused();
  void logUnfused(const std::string& reason);

  void explain(const std::string& reason, const std::string& kernel = "");
  // Nothing happens if `reason` is null, or the launch is not of this loop.
  void explainLeftOut(const graph::Launch& launch, const char* reason);
  // Why a launch is not merged, or not overlapped.
  void explainObstacle(Way way, const graph::Launch& launch, const char* reason);

 private:
  bool isNew(graph::FunctionId function, const char* reason);

  const std::string name_;
  const std::vector<graph::FunctionId>& functions_;
  const bool isRecorded_;
  observe::LoopRecord& record_;
  std::atomic<bool> isKnownAsFused_ = false;

  std::mutex mutex_;  // Guards the rest.
  std::set<std::string> logged_;
  std::set<std::pair<graph::FunctionId, const void*>> explained_;  // Spares each launch the making of a message.
};

}  // namespace reprise::plan
