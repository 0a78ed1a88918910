// A loop of fixed shape, with its launches inlined one after another in a kernel of one work-group.
#pragma once

#include "backend/backend.hpp"
#include "backend/fusion.hpp"
#include "executor/inlined_loop.hpp"

namespace reprise::backend {

// What would be compiled in for the run. Empty unless it is a short loop of small launches.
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
  std::shared_ptr<const Fusion> fusion_;
  executor::ExecutorLayout layout_;
  executor::InlinedLoop loop_;
};

}  // namespace reprise::backend
