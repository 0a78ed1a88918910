// Cuts pending commands into runs, and gives each a backend.
#pragma once

#include "plan/planner.hpp"

namespace reprise::plan {

struct Plan {
  std::shared_ptr<const backend::Backend> backend;
  graph::Run run;
  Way way = Driver;
  // If set, the run starts on an idle queue and is timed, and its backend may refuse it.
  std::shared_ptr<Loop> loop;
  Loop::Scale scale = 0;
};

// The nodes that can start one after another, with nothing to wait for in between.
class Upcoming {
 public:
  virtual ~Upcoming() = default;

  // Null beyond the last.
  const graph::Node* at(std::size_t index) {
    if (index >= nodes_.size()) extend(index + 1);
    return index < nodes_.size() ? nodes_[index] : nullptr;
  }
  // That many are known. It lasts until the next call of at().
  [[nodiscard]] graph::Body first(std::size_t count) const { return {nodes_.data(), count}; }
  // Among the nodes that are known. It lasts until the next call.
  virtual std::span<const graph::Release> releases() = 0;
  // Whether the application may add to the nodes, all of which are known, before anything waits for them.
  [[nodiscard]] virtual bool mayGrow() const = 0;
  // All the commands that have not ended, whatever they wait for.
  [[nodiscard]] virtual std::size_t pending() const = 0;

 protected:
  // To at least so many nodes, if there are as many.
  virtual void extend(std::size_t count) = 0;

  std::vector<const graph::Node*> nodes_;
};

struct Cut {
  std::optional<Plan> plan;                     // Empty if the nodes are the driver's, to be given to it as they come.
  std::size_t mostForDriver = ~std::size_t{0};  // Those after so many may be fused again.
  std::uint64_t patience = 0;  // If not 0, more nodes are worth waiting for, up to so many nanoseconds.
};
// A run from the first of the nodes on.
Cut cutRun(Planner& planner, Upcoming& nodes);
// How many of the first nodes are short enough for their events to end together on the driver, where an event can cost
// more than a short launch.
std::size_t countEndingTogether(Planner& planner, Upcoming& nodes);

// The next part of what is left of a command buffer's loop. `loop` is null if it has no kernel. The caller tests the
// flag after a plan whose `way` is Driver. This may compile, and throws driver::Error.
Plan cutIterations(const Planner& planner, const std::shared_ptr<Loop>& loop, graph::Run rest);

// For a launch that only the executor can run. Empty for any other node. This may compile, and throws driver::Error.
std::optional<Plan> planForExecutor(const graph::Run& run);

// Launches that end fewer commands than this never repay a fused run.
std::size_t shortestFusedRun();

}  // namespace reprise::plan
