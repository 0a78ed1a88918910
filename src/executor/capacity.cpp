#include "executor/capacity.hpp"

#include "executor/executor_layout.hpp"
#include "executor/selection.hpp"

namespace reprise::executor {

Capacity capacity(cl_device_id device, const Module& module) {
  const ExecutorLayout layout({selectParents(module)}, driver::executionTraits(device));
  // Slot 0 stands for "none".
  return {layout.bytesPerLaunch(), layout.slotsWithin(settings().memory) - 1};
}

std::string whyModeIsUnavailable(cl_device_id device, Mode mode) {
  const auto traits = driver::executionTraits(device);
  if (mode != Mode::Auto && !traits.obstacle.empty()) return "the executor cannot run on this device";
  if (mode != Mode::Resident || traits.canReside) return "";
  return "device-scope acquire and release are not known to work on this driver, so launches run in waves";
}

}  // namespace reprise::executor
