#include "executor/dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "driver/calls.hpp"
#include "driver/extension_functions.hpp"

namespace reprise::executor {
namespace {

using driver::api;
using driver::check;
using driver::setArgument;

// As in __RP_EXECUTOR_PARAMETERS.
constexpr cl_uint kFixedParameters = 6;
constexpr std::uint64_t kAsWave = ~std::uint64_t{0};
// A ticket has 12 bits for a step's members.
constexpr std::uint32_t kMostResidentGroups = 4095;

}  // namespace

Dispatcher::Dispatcher(const Executable& executable, Executable::Workspace& workspace, const Batch& batch,
                       Memory memory, cl_command_queue queue)
    : executable_(executable),
      layout_(executable.layout()),
      workspace_(workspace),
      batch_(batch),
      memory_(memory),
      queue_(queue),
      bound_(workspace.kernels.size()) {}

cl_kernel Dispatcher::bind(std::size_t index) {
  const auto& earlier = workspace_.kernels[index];
  if (bound_[index] && !executable_.isOutdated(earlier)) return earlier.kernel.get();
  auto& bound = executable_.kernel(workspace_, index);
  auto* const kernel = bound.kernel.get();
  setArgument(kernel, 0, memory_.control);
  setArgument(kernel, 1, memory_.arena);
  setArgument(kernel, 2, batch_.variables);
  setArgument(kernel, 3, memory_.trace);
  setArgument(kernel, 4, batch_.defaultQueue);
  setArgument(kernel, 5, memory_.slots);
  // An earlier run's buffers may be gone.
  const auto& buffers = batch_.buffers;
  bound.buffersSet = std::max(bound.buffersSet, buffers.size());
  for (std::size_t i = 0; i < bound.buffersSet; ++i) {
    setArgument(kernel, kFixedParameters + i, i < buffers.size() ? buffers[i] : nullptr);
  }
  bound.buffersSet = buffers.size();
  if (!batch_.svmPointers.empty()) {
    check(api().clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, batch_.svmPointers.size() * sizeof(void*),
                                    static_cast<const void*>(batch_.svmPointers.data())),
          "clSetKernelExecInfo");
    // The list cannot be emptied, and its allocations may be freed before the next run.
    bound.stale = true;
  }
  if (!batch_.usmPointers.empty()) {
    // A driver may refuse a listed allocation of a kind that the kernel may not reach indirectly.
    for (const unsigned kind : driver::kExecInfoIndirectUsmAccess) {
      const cl_bool isAllowed = CL_TRUE;
      check(api().clSetKernelExecInfo(kernel, kind, sizeof(isAllowed), &isAllowed), "clSetKernelExecInfo");
    }
    check(api().clSetKernelExecInfo(kernel, driver::kExecInfoUsmPointers, batch_.usmPointers.size() * sizeof(void*),
                                    static_cast<const void*>(batch_.usmPointers.data())),
          "clSetKernelExecInfo");
    bound.stale = true;
  }
  bound_[index] = true;
  return kernel;
}

void Dispatcher::enqueue(cl_kernel kernel, std::size_t groups, std::size_t size, std::size_t rows, std::size_t layers) {
  const std::array<std::size_t, 3> items{groups * size, rows, layers};
  const std::array<std::size_t, 3> group{size, 1, 1};
  const auto status = api().clEnqueueNDRangeKernel(queue_, kernel, rows * layers == 1 ? 1 : 3, nullptr, items.data(),
                                                   group.data(), 0, nullptr, nullptr);
  if (status != CL_SUCCESS) {
    throw driver::Error(
        status, fmt::format("the driver refused {} work-groups of {} work-items with error {}", groups, size, status));
  }
}

void Dispatcher::execute(std::uint64_t startedAt, std::size_t groups) {
  auto* const kernel = bind(layout_.entries.size());
  setArgument(kernel, kFixedParameters + layout_.bufferCount, startedAt);
  enqueue(kernel, groups, layout_.traits.lanes);
}

void Dispatcher::plan(std::uint64_t nanosecondsSinceStart) {
  execute(nanosecondsSinceStart, layout_.resident ? std::min(layout_.traits.computeUnits, kMostResidentGroups) : 1);
}

void Dispatcher::wave(const device::__rp_step& step) {
  if (step.place == device::__RP_WAVE) return execute(kAsWave, step.members);
  auto* const kernel = bind(step.entry);
  cl_uint index = kFixedParameters + layout_.bufferCount;
  check(api().clSetKernelArg(kernel, index++, std::max(step.localBytes, kLocalAlignment), nullptr), "clSetKernelArg");
  for (const auto slot : layout_.entries[step.entry].entry->opaqueSlots) {
    const auto& value = batch_.opaques.at(slot).value;
    check(api().clSetKernelArg(kernel, index++, value.size(), value.data()), "clSetKernelArg");
  }
  enqueue(kernel, step.members, (step.key & ~device::__RP_ISOLATED_KEY) >> 16, step.rows, step.layers);
}

}  // namespace reprise::executor
