#include "executor/capacity.hpp"

#include "executor/blueprint.hpp"

namespace reprise::executor {

Capacity capacity(cl_device_id device, const Module& module) {
  const Blueprint blueprint({std::make_shared<Module>(module)}, driver::executionTraits(device));
  // Slot 0 stands for "none".
  return {blueprint.bytesPerLaunch(), blueprint.slotsWithin(settings().memory) - 1};
}

std::string whyModeIsUnavailable(cl_device_id device, Mode mode) {
  if (mode != Mode::Resident || driver::executionTraits(device).canReside) return "";
  return "device-scope acquire and release are not known to work on this driver, so launches run in waves";
}

}  // namespace reprise::executor
