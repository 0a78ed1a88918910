// A loop of fixed shape, with its launches inlined one after another in one kernel.
#pragma once

#include <map>

#include "backend/backend.hpp"
#include "backend/fusion.hpp"
#include "backend/spreads.hpp"
#include "executor/inlined_loop.hpp"

namespace reprise::backend {

// What would be compiled in for the run. Empty if it cannot be.
std::optional<executor::LoopShape> loopShapeOf(const graph::Run& run, const Fusion& fusion,
                                               const executor::ExecutorLayout& layout);

// It runs whole iterations, of runs with its shape.
class Compiled : public Backend {
 public:
  // Compiles. Throws driver::Error. The layout is the fusion's.
  Compiled(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion,
           const executor::ExecutorLayout& layout, const executor::LoopShape& loopShape);

  [[nodiscard]] bool takes(const graph::Node& node) const override { return fusion_->whyNot(node, layout_) == nullptr; }
  [[nodiscard]] std::unique_ptr<Ticket> submit(const graph::Run& run, Workspace& workspace,
                                               bool isObserved) const override;

 private:
  class Slices;
  using Control = std::shared_ptr<const std::vector<std::uint32_t>>;

  // The caller has the lock.
  [[nodiscard]] Control controlFor(const graph::Run& run, std::uint32_t members) const;

  const std::shared_ptr<const Fusion> fusion_;
  const executor::ExecutorLayout layout_;
  const executor::LoopShape loopShape_;
  std::optional<executor::InlinedLoop> alone_;
  std::optional<executor::InlinedLoop> spread_;

  mutable std::mutex mutex_;  // Guards the rest.
  mutable Spreads spreads_;
  // For each number of groups, while the loop's arguments stay these.
  mutable std::map<std::uint32_t, Control> controls_;
  mutable std::vector<std::uint64_t> controlledArguments_;
};

}  // namespace reprise::backend
