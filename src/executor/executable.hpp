// A built program that holds the executor's kernels, for one device.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "driver/handle.hpp"
#include "executor/device_layout.hpp"
#include "executor/generator.hpp"

namespace reprise::executor {

// Several executors may use one executable, from any thread.
class Executable {
 public:
  // `program` was built from generateSource(modules, traits, ...) with Parts::executor.
  Executable(driver::Program program, cl_device_id device, Modules modules, driver::ExecutionTraits traits);
  // With the device's executionTraits.
  Executable(driver::Program program, cl_device_id device, Modules modules);

  [[nodiscard]] const ExecutorLayout& layout() const { return layout_; }
  [[nodiscard]] driver::Kernel newKernel(const std::string& name) const;
  // Replaces a starter with the full executor of the same modules and traits, even for runs that are under way.
  void upgrade(driver::Program full);

  // What one run at a time needs of the program: kernels to set arguments on, and what earlier runs have measured.
  struct Workspace {
    struct BoundKernel {
      driver::Kernel kernel;
      std::size_t buffersSet = 0;
      bool stale = false;  // Has state that only a new kernel is free of.
      bool isUpgraded = false;
    };
    std::vector<BoundKernel> kernels;  // One for each entry, then the executor's; each is created when first needed.
    std::vector<device::__rp_entry_state> states;
    std::uint32_t segment = 0;
  };
  using Lease = std::shared_ptr<Workspace>;
  [[nodiscard]] Lease lease() const;
  Workspace::BoundKernel& kernel(Workspace& workspace, std::size_t index) const;
  [[nodiscard]] bool isOutdated(const Workspace::BoundKernel& bound) const { return bound.isUpgraded != isUpgraded_; }

 private:
  [[nodiscard]] device::__rp_entry_state firstState(Workspace& workspace, std::size_t index) const;

  driver::Program program_;
  cl_device_id device_;
  ExecutorLayout layout_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
  driver::Program upgrade_;  // Constant once the flag is set.
  std::atomic<bool> isUpgraded_ = false;
};

}  // namespace reprise::executor
