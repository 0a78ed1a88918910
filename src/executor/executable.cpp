#include "executor/executable.hpp"

#include <string>
#include <utility>

#include "driver/calls.hpp"
#include "driver/info.hpp"
#include "executor/capacity.hpp"
#include "support/log.hpp"

namespace reprise::executor {

Executable::Executable(driver::Program program, cl_device_id device, Modules modules, driver::ExecutionTraits traits)
    : program_(std::move(program)), device_(device), layout_(std::move(modules), std::move(traits)) {
  if (const auto reason = whyModeIsUnavailable(device, settings().mode); !reason.empty()) log(LogLevel::Info, reason);
}

Executable::Executable(driver::Program program, cl_device_id device, Modules modules)
    : Executable(std::move(program), device, std::move(modules), driver::executionTraits(device)) {}

device::__rp_entry_state Executable::firstState(Workspace& workspace, std::size_t index) const {
  const auto& member = layout_.entries[index];
  const auto& entry = *member.entry;
  device::__rp_entry_state state{layout_.guessCost(entry), 0, {1, 1}};
  // Only a child with a launch of its own can see sub-groups.
  if (!member.module->asksForSubGroups || entry.isKernel || entry.isolation.empty()) return state;
  auto* const wave = kernel(workspace, index).kernel.get();
  const auto sizeIn = [&](std::size_t group) {
    return driver::info<std::size_t>(driver::api().clGetKernelSubGroupInfo, wave, device_,
                                     CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof(group), &group);
  };
  state.subGroups[0] = sizeIn(1);
  state.subGroups[1] = sizeIn(
      driver::info<std::size_t>(driver::api().clGetKernelWorkGroupInfo, wave, device_, CL_KERNEL_WORK_GROUP_SIZE));
  return state;
}

Executable::Lease Executable::lease() const {
  std::unique_ptr<Workspace> workspace;
  {
    const std::lock_guard lock(mutex_);
    if (!idle_.empty()) {
      workspace = std::move(idle_.back());
      idle_.pop_back();
    }
  }
  if (!workspace) {
    workspace = std::make_unique<Workspace>();
    workspace->kernels.resize(layout_.entries.size() + 1);
    for (std::size_t index = 0; index < layout_.entries.size(); ++index) {
      workspace->states.push_back(firstState(*workspace, index));
    }
    workspace->states.resize(layout_.edgeEntry() + 1, {layout_.traits.itemNanoseconds, 0, {1, 1}});
    // A chain of unknown weight starts in short segments, so that its first times are soon acted on.
    workspace->segment = layout_.anyLoops ? 2 : 1024;
  }
  return {workspace.release(), [this](Workspace* returned) {
            const std::lock_guard lock(mutex_);
            idle_.emplace_back(returned);
          }};
}

driver::Kernel Executable::newKernel(const std::string& name) const {
  return driver::createKernel(program_.get(), name);
}

void Executable::upgrade(driver::Program full) {
  upgrade_ = std::move(full);
  isUpgraded_ = true;
}

Executable::Workspace::BoundKernel& Executable::kernel(Workspace& workspace, std::size_t index) const {
  auto& bound = workspace.kernels.at(index);
  if (!bound.kernel || bound.stale || isOutdated(bound)) {
    const auto name = index == layout_.entries.size() ? "__rp_execute" : "__rp_wave_" + std::to_string(index);
    bound.isUpgraded = isUpgraded_;
    bound.kernel = driver::createKernel(bound.isUpgraded ? upgrade_.get() : program_.get(), name);
    bound.buffersSet = layout_.bufferCount;
    bound.stale = false;
  }
  return bound;
}

}  // namespace reprise::executor
