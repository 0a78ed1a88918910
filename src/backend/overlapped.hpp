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
  // The caller of these has the lock. The scalars are the kernel's, in their order.
  void bind(cl_mem table, std::span<const cl_mem> buffers) const;
  cl_int launch(cl_command_queue queue, std::size_t groups, const std::array<cl_uint, 4>& scalars) const;

  std::shared_ptr<const Fusion> fusion_;
  executor::ExecutorLayout layout_;
  driver::Kernel kernel_;
  mutable std::mutex mutex_;   // For the kernel's arguments,
  mutable std::size_t bound_;  // of which so many buffers may be other than null.
};

}  // namespace reprise::backend
