// Runs launches that do not depend on each other side by side, as one launch of a kernel that reads them from a table.
#pragma once

#include <mutex>

#include "backend/backend.hpp"
#include "backend/regions.hpp"

namespace reprise::backend {

// Whether enough of the nodes, all of which fuse, would share a launch. `onObstacle` hears of those that may touch
// anything.
bool mayGainFromOverlap(const Fusion& fusion, const executor::ExecutorLayout& layout, graph::Body nodes,
                        const ObstacleListener& onObstacle);

std::string overlappedSource(const executor::ExecutorLayout& layout);

class Overlapped : public Backend {
 public:
  // Compiles. Throws driver::Error. The layout is the fusion's.
  Overlapped(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion,
             const executor::ExecutorLayout& layout);

  [[nodiscard]] bool takes(const graph::Node& node) const override;
  // A command buffer's run starts with an iteration; with a flag, it is one.
  [[nodiscard]] std::unique_ptr<Ticket> submit(const graph::Run& run, Workspace& workspace,
                                               bool isObserved) const override;

 private:
  std::shared_ptr<const Fusion> fusion_;
  executor::ExecutorLayout layout_;
  driver::Kernel kernel_;
  mutable std::mutex mutex_;  // For the kernel's arguments.
};

}  // namespace reprise::backend
