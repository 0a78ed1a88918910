#include "capture/launch.hpp"

#include <algorithm>
#include <limits>

#include "driver/capabilities.hpp"
#include "driver/execution_traits.hpp"
#include "driver/info.hpp"
#include "runtime/objects/device_queue.hpp"
#include "runtime/objects/memory.hpp"
#include "runtime/programs/build.hpp"

namespace reprise::capture {
namespace {

using driver::require;
using graph::Argument;

template <class Result>
Result groupInfo(const runtime::KernelTarget& target, cl_kernel_work_group_info name) {
  return driver::info<Result>(driver::api().clGetKernelWorkGroupInfo, target.kernel->handle(), target.device, name);
}

graph::Range toRange(const runtime::NdRange& given) {
  require(given.dimensions >= 1 && given.dimensions <= 3, CL_INVALID_WORK_DIMENSION, "a range has 1 to 3 dimensions");
  graph::Range range;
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

// Null for an argument that is no handle, or whose object has been released.
std::shared_ptr<runtime::Memory> memoryOf(const Argument& argument) {
  auto* const memory = argument.isHandle() ? runtime::Memory::find(argument.address()) : nullptr;
  return memory == nullptr ? nullptr : runtime::share(*memory);
}

void fillLaunch(graph::Launch& launch, const runtime::KernelTarget& target) {
  launch.function = target.function->id();
  launch.kernel = {target.kernel->shared_from_this(), &target};
  launch.arguments = target.kernel->arguments();
  launch.memory.reserve(launch.arguments.list.size());
  for (const auto& argument : launch.arguments.list) launch.memory.push_back(memoryOf(argument));
}

void store(graph::Launch& launch, cl_uint index, const Argument& argument, const void* value) {
  launch.memory[index] = memoryOf(argument);
  if (launch.memory[index]) launch.memory[index]->hasHistory = true;
  launch.arguments.store(index, argument, value);
}

void checkGroup(const runtime::KernelTarget& target, const graph::Range& range) {
  const auto required = groupInfo<std::array<std::size_t, 3>>(target, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  require(required[0] == 0 || std::ranges::equal(required, range.group), CL_INVALID_WORK_GROUP_SIZE,
          "the local size is not the kernel's reqd_work_group_size");
  const std::uint64_t items = std::uint64_t{range.group[0]} * range.group[1] * range.group[2];
  require(items <= groupInfo<std::size_t>(target, CL_KERNEL_WORK_GROUP_SIZE), CL_INVALID_WORK_GROUP_SIZE,
          "the work-group is larger than CL_KERNEL_WORK_GROUP_SIZE");
  const auto limits = driver::deviceInfo<std::vector<std::size_t>>(target.device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  for (cl_uint i = 0; i < range.dimensions; ++i) {
    require(range.group[i] <= limits.at(i), CL_INVALID_WORK_ITEM_SIZE,
            "a local size is above CL_DEVICE_MAX_WORK_ITEM_SIZES");
  }
}

void checkLocalMemory(const graph::Launch& launch) {
  const auto& target = *launch.kernel;
  const auto* entry = target.kernel->entry();
  if (entry == nullptr) return;
  std::uint64_t bytes = entry->staticLocalBytes;
  for (std::size_t i = 0; i < launch.memory.size(); ++i) {
    if (entry->parameters[i].kind == ParameterKind::Local)
      bytes += std::min<std::uint64_t>(launch.arguments.list[i].value, ~0U);
  }
  require(bytes <= driver::deviceInfo<cl_ulong>(target.device, CL_DEVICE_LOCAL_MEM_SIZE), CL_OUT_OF_RESOURCES,
          "the launch needs more local memory than the device has");
}

}  // namespace

void setRange(graph::Launch& launch, const runtime::NdRange& given) {
  const auto& target = *launch.kernel;
  auto range = toRange(given);
  if (given.local == nullptr) {
    std::ranges::copy(groupInfo<std::array<std::size_t, 3>>(target, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
                      range.group.begin());
  }
  if (range.group[0] != 0) checkGroup(target, range);
  const bool nonUniform = !range.isUniform();
  const bool allowed = target.build ? target.build->allowsNonUniformGroups()
                                    : driver::capabilities(target.device).features.nonUniformGroups;
  require(!nonUniform || allowed, CL_INVALID_WORK_GROUP_SIZE, "the local size does not divide the global size");
  launch.range = range;
  launch.needsExecutor = target.kernel->isParent() || (nonUniform && target.layerServesNonUniform());
}

graph::NodeRef captureLaunch(const runtime::KernelTarget& target, const graph::Range& range) {
  const auto node = std::make_shared<graph::Node>(std::in_place_type<graph::Launch>);
  auto& launch = std::get<graph::Launch>(*node);
  fillLaunch(launch, target);
  launch.range = range;
  return node;
}

graph::Launch checkedLaunch(cl_kernel handle, const runtime::QueueInfo& queue, const runtime::NdRange& range,
                            UnsetArguments unset) {
  auto& kernel = runtime::Kernel::of(handle);
  require(kernel.context() == queue.context, CL_INVALID_CONTEXT, "the kernel and the queue have different contexts");
  const auto& target = kernel.on(queue.device);
  require(target.build || kernel.entry() == nullptr, CL_INVALID_PROGRAM_EXECUTABLE,
          "the program is not built for the queue's device");

  graph::Launch launch;
  fillLaunch(launch, target);
  if (kernel.isParent()) launch.defaultQueue = runtime::DeviceQueue::defaultOf(queue.context, queue.device);
  for (std::size_t i = 0; i < launch.memory.size(); ++i) {
    if (launch.memory[i]) launch.memory[i]->hasHistory = true;
    if (!launch.arguments.list[i].isHandle() || launch.memory[i]) continue;
    require(unset == UnsetArguments::Allowed, CL_INVALID_MEM_OBJECT, "an argument has been released");
    launch.arguments.list[i] = {};
  }
  require(unset == UnsetArguments::Allowed || launch.arguments.isComplete(), CL_INVALID_KERNEL_ARGS,
          "an argument is not set");
  setRange(launch, range);
  checkLocalMemory(launch);
  if (!launch.needsExecutor && target.build && target.build->programSource().mentions("printf")) {
    launch.printfCalls = driver::executionTraits(queue.device).printfCalls;
  }
  return launch;
}

void setArgument(graph::Launch& launch, cl_uint index, std::size_t size, const void* value) {
  auto& kernel = *launch.kernel->kernel;
  const auto* queue = kernel.entry() == nullptr ? runtime::DeviceQueue::inArgument(size, value) : nullptr;
  auto* const driversQueue = queue != nullptr ? queue->inDriver.get() : nullptr;
  require(queue == nullptr || driversQueue != nullptr, CL_INVALID_DEVICE_QUEUE,
          "the program is not from source, and the driver has no device queue for it");
  if (queue != nullptr) value = static_cast<const void*>(&driversQueue);

  const auto argument = runtime::classifyArgument(size, value);
  kernel.checkArgument(index, argument);
  driver::check(driver::api().clSetKernelArg(kernel.spare().kernel, index, size, value), "clSetKernelArg");
  store(launch, index, argument, value);
}

void setSvmArgument(graph::Launch& launch, cl_uint index, const void* address) {
  auto& kernel = *launch.kernel->kernel;
  const Argument argument{Argument::Kind::Svm, sizeof(address), reinterpret_cast<std::uintptr_t>(address)};
  kernel.checkArgument(index, argument);
  driver::check(runtime::passAddress(kernel.spare().kernel, index, argument), "clSetKernelArgSVMPointer");
  store(launch, index, argument, nullptr);
}

void setExecInfo(graph::Launch& launch, cl_kernel_exec_info name, std::size_t size, const void* value) {
  const bool isList = name == CL_KERNEL_EXEC_INFO_SVM_PTRS && size % sizeof(void*) == 0;
  const bool isFlag = name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && size == sizeof(cl_bool);
  require((isList || isFlag) && (value != nullptr || size == 0), CL_INVALID_VALUE,
          "the execution information has an unknown name, a wrong size or no value");
  launch.arguments.storeExecInfo(name, size, value);
}

}  // namespace reprise::capture
