#include "runtime/kernels/launch.hpp"

#include <algorithm>
#include <limits>

#include "driver/capabilities.hpp"
#include "driver/info.hpp"
#include "executor/executor.hpp"
#include "module/kernels.hpp"
#include "runtime/kernels/batch_builder.hpp"
#include "runtime/objects/device_queue.hpp"
#include "runtime/program.hpp"
#include "runtime/threads.hpp"

namespace reprise::runtime {
namespace {

using driver::require;

template <class Result>
Result groupInfo(const Kernel::Target& target, cl_kernel_work_group_info name) {
  return driver::info<Result>(driver::api().clGetKernelWorkGroupInfo, target.kernel->handle(), target.device, name);
}

executor::Range toRange(const NdRange& given) {
  require(given.dimensions >= 1 && given.dimensions <= 3, CL_INVALID_WORK_DIMENSION, "a range has 1 to 3 dimensions");
  executor::Range range;
  range.dimensions = given.dimensions;
  if (given.local != nullptr) range.group = {1, 1, 1};
  for (cl_uint i = 0; i < given.dimensions; ++i) {
    const std::size_t items = given.global == nullptr ? 0 : given.global[i];
    require(items >> 32 == 0, CL_INVALID_GLOBAL_WORK_SIZE, "a dimension of this launch takes fewer than 2^32 items");
    range.items[i] = items;
    range.offset[i] = given.offset == nullptr ? 0 : given.offset[i];
    require(range.offset[i] <= std::numeric_limits<std::size_t>::max() - items, CL_INVALID_GLOBAL_OFFSET,
            "the offset and the size together overflow");
    if (given.local == nullptr) continue;
    require(given.local[i] != 0, CL_INVALID_WORK_GROUP_SIZE, "a local size is 0");
    range.group[i] = std::min<std::size_t>(given.local[i], 1U << 20);
  }
  return range;
}

}  // namespace

Launch::Launch(cl_kernel kernel, cl_context context, cl_device_id device, const NdRange& range, Arguments arguments)
    : kernel_(share(Kernel::of(kernel))),
      arguments_(kernel_->arguments()),
      held_(arguments_.list.size()),
      defaultQueue_(kernel_->isParent() ? DeviceQueue::defaultOf(context, device) : nullptr) {
  require(kernel_->context() == context, CL_INVALID_CONTEXT, "the kernel and the queue have different contexts");
  target_ = &kernel_->on(device);
  require(target_->build || kernel_->entry() == nullptr, CL_INVALID_PROGRAM_EXECUTABLE,
          "the program is not built for the queue's device");
  for (std::size_t i = 0; i < held_.size(); ++i) {
    auto& argument = arguments_.list[i];
    if (!argument.isHandle()) continue;
    auto* const memory = Memory::find(argument.address());
    require(memory != nullptr || arguments == Arguments::MayBeUnset, CL_INVALID_MEM_OBJECT,
            "an argument has been released");
    if (memory == nullptr) argument = {};
    if (memory != nullptr) held_[i] = share(*memory);
  }
  require(arguments == Arguments::MayBeUnset || hasAllArguments(), CL_INVALID_KERNEL_ARGS, "an argument is not set");
  setRange(range);
  checkLocalMemory();
  if (!needsExecutor() && target_->build && target_->build->recipe().mentions("printf")) {
    printfCalls_ = driver::executionTraits(device).printfCalls;
  }
}

void Launch::checkGroup(const executor::Range& range) const {
  const auto required = groupInfo<std::array<std::size_t, 3>>(*target_, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  require(required[0] == 0 || std::ranges::equal(required, range.group), CL_INVALID_WORK_GROUP_SIZE,
          "the local size is not the kernel's reqd_work_group_size");
  const std::uint64_t items = std::uint64_t{range.group[0]} * range.group[1] * range.group[2];
  require(items <= groupInfo<std::size_t>(*target_, CL_KERNEL_WORK_GROUP_SIZE), CL_INVALID_WORK_GROUP_SIZE,
          "the work-group is larger than CL_KERNEL_WORK_GROUP_SIZE");
  const auto limits = driver::deviceInfo<std::vector<std::size_t>>(target_->device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  for (cl_uint i = 0; i < range.dimensions; ++i) {
    require(range.group[i] <= limits.at(i), CL_INVALID_WORK_ITEM_SIZE,
            "a local size is above CL_DEVICE_MAX_WORK_ITEM_SIZES");
  }
}

void Launch::checkLocalMemory() const {
  const auto* entry = kernel_->entry();
  if (entry == nullptr) return;
  std::uint64_t bytes = entry->staticLocalBytes;
  for (std::size_t i = 0; i < held_.size(); ++i) {
    if (entry->parameters[i].kind == ParameterKind::Local)
      bytes += std::min<std::uint64_t>(arguments_.list[i].value, ~0U);
  }
  require(bytes <= driver::deviceInfo<cl_ulong>(target_->device, CL_DEVICE_LOCAL_MEM_SIZE), CL_OUT_OF_RESOURCES,
          "the launch needs more local memory than the device has");
}

void Launch::setRange(const NdRange& given) {
  auto range = toRange(given);
  if (given.local == nullptr) {
    std::ranges::copy(groupInfo<std::array<std::size_t, 3>>(*target_, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
                      range.group.begin());
  }
  bool nonUniform = false;
  if (range.group[0] != 0) {
    checkGroup(range);
    for (std::size_t i = 0; i < 3; ++i) nonUniform |= range.items[i] % range.group[i] != 0;
  }
  const bool allowed = target_->build ? target_->build->allowsNonUniformGroups()
                                      : driver::capabilities(target_->device).features.nonUniformGroups;
  require(!nonUniform || allowed, CL_INVALID_WORK_GROUP_SIZE, "the local size does not divide the global size");
  range_ = range;
  nonUniform_ = nonUniform && target_->layerServesNonUniform();
}

void Launch::store(cl_uint index, const Argument& argument, const void* value) {
  held_[index] = argument.isHandle() ? share(*Memory::find(argument.address())) : nullptr;
  arguments_.store(index, argument, value);
}

void Launch::setArgument(cl_uint index, std::size_t size, const void* value) {
  const auto argument = ArgumentList::classify(size, value);
  kernel_->checkArgument(index, argument);
  driver::check(driver::api().clSetKernelArg(kernel_->spare().kernel, index, size, value), "clSetKernelArg");
  store(index, argument, value);
}

void Launch::setSvmArgument(cl_uint index, const void* address) {
  const Argument argument{Argument::Kind::Svm, sizeof(address), reinterpret_cast<std::uintptr_t>(address)};
  kernel_->checkArgument(index, argument);
  driver::check(argument.passTo(kernel_->spare().kernel, index, nullptr), "clSetKernelArgSVMPointer");
  store(index, argument, nullptr);
}

void Launch::setExecInfo(cl_kernel_exec_info name, std::size_t size, const void* value) {
  const bool isList = name == CL_KERNEL_EXEC_INFO_SVM_PTRS && size % sizeof(void*) == 0;
  const bool isFlag = name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && size == sizeof(cl_bool);
  require((isList || isFlag) && (value != nullptr || size == 0), CL_INVALID_VALUE,
          "the execution information has an unknown name, a wrong size or no value");
  arguments_.storeExecInfo(name, size, value);
}

LaunchView Launch::view() const {
  return {target_->routine.get(), &range_, arguments_.list, arguments_.wide.data(), arguments_.execInfo};
}

executor::Outcome Launch::run(const JobContext& context) const {
  if (std::ranges::count(range_.items, 0) != 0) return {};
  try {
    if (needsExecutor() || mayPrintTooMuch()) {
      if (auto outcome = runInExecutor(context)) return *std::move(outcome);
      require(!needsExecutor(), CL_OUT_OF_RESOURCES, "it needs more local memory than the device has left");
    }
    driver::check(kernel_->enqueue(*target_, context.queue, view(), nullptr), "clEnqueueNDRangeKernel");
    return {};
  } catch (const driver::Error& error) {
    return {error.code(), "kernel '" + kernel_->name() + "' failed: " + error.what()};
  }
}

bool Launch::mayPrintTooMuch() const try {
  const auto* entry = printfCalls_ == 0 ? nullptr : findKernel(*target_->build->module(), kernel_->name());
  if (entry == nullptr || !entry->usesPrintf) return false;
  const auto& items = range_.items;
  const double operations = static_cast<double>(entry->weight) * items[0] * items[1] * items[2];
  return (entry->loops || operations > printfCalls_) && target_->build->executable();
} catch (const driver::Error&) {
  // What Reprise cannot compile is left to the driver.
  return false;
}

std::optional<executor::Outcome> Launch::runInExecutor(const JobContext& context) const {
  const auto executable = target_->build->executable();
  const auto entry = executable->blueprint().kernelEntry(kernel_->name());
  require(entry.has_value(), CL_INVALID_KERNEL, "the lowered program has no such kernel");
  BatchBuilder builder;
  if (!builder.add(*executable, *entry, view())) return std::nullopt;
  builder.batch.variables = target_->variables;
  builder.batch.defaultQueue = reinterpret_cast<std::uintptr_t>(defaultQueue_);
  builder.batch.checkpoint = checkpoint;
  return context.executor.run(*executable, builder.batch, context.queue);
}

}  // namespace reprise::runtime
