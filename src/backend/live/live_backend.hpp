// The ring as a backend, for runs that were held back. A loop that waits writes to the ring directly.
#pragma once

#include "backend/backend.hpp"
#include "backend/live/ring.hpp"

namespace reprise::backend::live {

class Live : public Backend {
 public:
  // Compiles, and tests the device unless the cache knows the answer. Throws driver::Error.
  Live(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion, std::shared_ptr<Ring> ownRing);

  [[nodiscard]] bool takes(const graph::Node& node) const override { return program->takes(node); }
  // The run has no counters, swaps or flag.
  [[nodiscard]] std::unique_ptr<Ticket> submit(const graph::Run& run, Workspace& workspace,
                                               bool isObserved) const override;

  const std::shared_ptr<Program> program;
  const std::shared_ptr<Ring> ring;
};

}  // namespace reprise::backend::live
