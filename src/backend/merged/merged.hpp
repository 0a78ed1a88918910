// Runs each chain of element-wise launches as one kernel, and leaves the other nodes to the driver.
#pragma once

#include <functional>
#include <list>

#include "backend/backend.hpp"
#include "backend/merged/kernel.hpp"

namespace reprise::backend::merged {

// A chain's period shows only in so many launches.
constexpr std::size_t kLookAhead = 3 * kMostLaunches;

class Merged : public Backend {
 public:
  // Starts to compile a kernel, which then comes to `addKernel`. It is called with no lock held.
  using Request = std::function<void(const Shape& shape)>;

  Merged(std::shared_ptr<const Fusion> fusion, std::shared_ptr<const executor::ExecutorLayout> layout, Request request);

  [[nodiscard]] bool takes(const graph::Node& node) const override;
  // The run is its body once, or whole iterations of a command buffer; with a flag, one.
  [[nodiscard]] std::unique_ptr<Ticket> submit(const graph::Run& run, Workspace& workspace,
                                               bool isObserved) const override;

  // Asks for the kernels that such a run would need. `onObstacle` hears of each launch that ends a chain.
  void survey(const graph::Run& run, const ObstacleListener& onObstacle) const;
  void addKernel(const Shape& shape, std::shared_ptr<const Kernel> kernel);
  [[nodiscard]] bool hasKernel() const;
  [[nodiscard]] bool hasRequested() const;

 private:
  struct Known {
    Shape shape;
    std::size_t period = 0;  // Not 0 if it is as many whole periods of a longer chain as fit.
    std::uint32_t sightings = 0;
    bool isRequested = false;
    std::shared_ptr<const Kernel> kernel;
  };
  // The next so many nodes, as one kernel or else on the driver.
  struct Step {
    std::size_t length = 1;
    std::shared_ptr<const Kernel> kernel;
    std::size_t period = 0;
  };

  // Counts the shape that would suit the chain's start best.
  [[nodiscard]] Step bestStep(const Stream& stream, std::size_t first, const Chain& chain) const;
  // The longest kernel that is ready. With `orPeriodic`, failing that, the whole periods that have been seen.
  [[nodiscard]] Step knownStep(const Chain& chain, bool orPeriodic) const;
  // Returns the kernel, if it is ready.
  std::shared_ptr<const Kernel> sight(const Shape& shape, std::size_t period, bool isSure) const;

  const std::shared_ptr<const Fusion> fusion_;
  const std::shared_ptr<const executor::ExecutorLayout> layout_;
  const Request request_;

  mutable std::mutex mutex_;  // Guards the list.
  mutable std::list<Known> known_;
};

}  // namespace reprise::backend::merged
