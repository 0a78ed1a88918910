// The executor, which reads launches as records, in any order and with their descendants.
#pragma once

#include "backend/backend.hpp"
#include "backend/fusion.hpp"
#include "executor/executable.hpp"

namespace reprise::backend {

class Interpreter : public Backend {
 public:
  // Compiles. Throws driver::Error.
  Interpreter(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion);
  // A program's own executable, for kernels of it that have children, variables or much to print.
  Interpreter(std::shared_ptr<const executor::Executable> executable, std::vector<Fusion::Member> kernels);

  [[nodiscard]] bool takes(const graph::Node& node) const override;
  [[nodiscard]] std::unique_ptr<Ticket> submit(const graph::Run& run, Workspace& workspace,
                                               bool isObserved) const override;

 private:
  std::shared_ptr<const Fusion> fusion_;
  std::shared_ptr<const executor::Executable> executable_;
};

// The interpreter that a launch needs, or null if the driver can have it. This may compile, and throws driver::Error.
std::shared_ptr<const Backend> executorFor(const graph::Launch& launch);

}  // namespace reprise::backend
