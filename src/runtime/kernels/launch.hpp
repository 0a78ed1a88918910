// A kernel with its arguments and range at one moment. It keeps them alive, and a copy is independent.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/kernels/kernel.hpp"
#include "runtime/objects/memory.hpp"
#include "runtime/queues/job.hpp"

namespace reprise::runtime {

// What is invalid throws driver::Error, with the code of the matching OpenCL call.
class Launch {
 public:
  enum class Arguments : std::uint8_t { MustBeSet, MayBeUnset };
  Launch(cl_kernel kernel, cl_context context, cl_device_id device, const NdRange& range,
         Arguments arguments = Arguments::MustBeSet);

  void setArgument(cl_uint index, std::size_t size, const void* value);
  void setSvmArgument(cl_uint index, const void* address);
  void setExecInfo(cl_kernel_exec_info name, std::size_t size, const void* value);
  void setRange(const NdRange& range);

  [[nodiscard]] Kernel& kernel() const { return *kernel_; }
  [[nodiscard]] const executor::Range& range() const { return range_; }
  [[nodiscard]] const ArgumentList& arguments() const { return arguments_; }
  [[nodiscard]] bool hasAllArguments() const { return arguments_.isComplete(); }
  [[nodiscard]] LaunchView view() const;

  // A parent, or a range whose groups the driver cannot serve.
  [[nodiscard]] bool needsExecutor() const { return kernel_->isParent() || nonUniform_; }
  // By itself: enqueued in the driver, or run by the executor if it must be.
  [[nodiscard]] executor::Outcome run(const JobContext& context) const;

 private:
  void store(cl_uint index, const Argument& argument, const void* value);
  void checkGroup(const executor::Range& range) const;
  void checkLocalMemory() const;
  // For the driver to print it all. This may compile.
  [[nodiscard]] bool mayPrintTooMuch() const;
  // Empty if the executor has no room for it.
  [[nodiscard]] std::optional<executor::Outcome> runInExecutor(const JobContext& context) const;

  std::shared_ptr<Kernel> kernel_;
  const Kernel::Target* target_;
  ArgumentList arguments_;
  std::vector<std::shared_ptr<Memory>> held_;  // One for each argument.
  executor::Range range_;
  bool nonUniform_ = false;
  std::uint32_t printfCalls_ = 0;  // The driver's limit, if it has one and the program may print.
  cl_command_queue defaultQueue_;
};

}  // namespace reprise::runtime
