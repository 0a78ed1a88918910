#include "plan/loop_explanations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/kernels/kernel.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace reprise::plan {
namespace {

std::string joinSorted(std::vector<std::string> names) {
  std::ranges::sort(names);
  return join(names, ", ");
}

}  // namespace

LoopExplanations::LoopExplanations(std::vector<std::string> names, const std::vector<graph::FunctionId>& functions,
                                   bool isRecorded, observe::LoopRecord& record)
    : name_(joinSorted(std::move(names))), functions_(functions), isRecorded_(isRecorded), record_(record) {}

void LoopExplanations::logFused() {
  if (!isKnownAsFused_.exchange(true)) log(LogLevel::Info, fmt::format("the loop of {} is fused", name_));
}

void LoopExplanations::logUnfused(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  if (!logged_.insert(reason).second) return;
  log(LogLevel::Info,
      fmt::format("the {} of {} runs unfused: {}", isRecorded_ ? "command buffer" : "loop", name_, reason));
}

void LoopExplanations::explain(const std::string& reason, const std::string& kernel) {
  logUnfused(kernel.empty() ? reason : fmt::format("kernel '{}' is left out: {}", kernel, reason));
  record_.noteObstacle({observe::Gain::Fusing, kernel, reason});
}

bool LoopExplanations::isNew(graph::FunctionId function, const char* reason) {
  const std::lock_guard lock(mutex_);
  return explained_.insert({function, reason}).second;
}

void LoopExplanations::explainLeftOut(const graph::Launch& launch, const char* reason) {
  if (reason == nullptr || !std::ranges::binary_search(functions_, launch.function)) return;
  if (isNew(launch.function, reason)) explain(reason, launch.kernel->kernel->name());
}

void LoopExplanations::explainObstacle(Way way, const graph::Launch& launch, const char* reason) {
  if (!isNew(launch.function + way, reason)) return;
  const auto gain = way == Merged ? observe::Gain::Merging : observe::Gain::Overlapping;
  record_.noteObstacle({gain, launch.kernel->kernel->name(), reason});
}

}  // namespace reprise::plan
