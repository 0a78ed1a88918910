#include "runtime/kernels/kernel.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "driver/calls.hpp"
#include "driver/capabilities.hpp"
#include "driver/info.hpp"
#include "module/kernels.hpp"
#include "runtime/objects/device_queue.hpp"
#include "runtime/objects/memory.hpp"
#include "runtime/programs/build.hpp"
#include "runtime/programs/user_program.hpp"

namespace reprise::runtime {
namespace {

using driver::api;
using Kind = Argument::Kind;

// Whether a parameter that took `before` surely takes `now`. Eight bytes could be a bad handle.
bool isLike(const Argument& before, const Argument& now) {
  if (before.kind != now.kind || before.size != now.size) return false;
  switch (now.kind) {
    case Kind::Value:
      return now.size != sizeof(cl_mem) || now.value == before.value;
    case Kind::Null:
      return now.value == before.value;
    default:
      return now.kind == Kind::Wide || now.kind == Kind::Buffer;
  }
}

// Whether an equal one is the same to the driver, while no memory object comes or goes. Eight bytes could be a handle.
bool standsForItself(const Argument& argument) {
  return argument.kind == Kind::Buffer || (argument.kind == Kind::Value && argument.size != sizeof(cl_mem));
}

}  // namespace

struct Kernel::SharedSpare {
  static std::shared_ptr<SharedSpare> of(const KernelOrigin* origin, const std::string& name) {
    struct Known {
      std::mutex mutex;
      std::map<std::pair<const KernelOrigin*, std::string>, std::weak_ptr<SharedSpare>> spares;
    };
    auto& known = immortal<Known>();
    const std::lock_guard lock(known.mutex);
    if (auto spare = known.spares[{origin, name}].lock()) return spare;
    std::erase_if(known.spares, [](const auto& entry) { return entry.second.expired(); });
    auto spare = std::make_shared<SharedSpare>();
    known.spares[{origin, name}] = spare;
    return spare;
  }

  std::mutex mutex;
  driver::Kernel kernel;
  bool hasExecInfo = false;
  // What the last launch has set, and the count of memory objects' comings and goings then.
  std::vector<Argument> arguments;
  std::uint64_t memoryChanges = 0;
};

Kernel& Kernel::refuse() { throw driver::Error(CL_INVALID_KERNEL, "the handle is not a kernel"); }

Kernel& Kernel::track(driver::Kernel kernel, std::shared_ptr<const KernelOrigin> origin) {
  const auto record = std::make_shared<Kernel>(std::move(kernel), std::move(origin));
  registry().add(record->handle(), record);
  return *record;
}

Kernel* Kernel::revive(cl_program program, const char* name) {
  const auto owner = name == nullptr || driverIsCalledDirectly ? nullptr : UserProgram::find(program);
  auto record = owner ? owner->takeIdleKernel(name) : nullptr;
  auto* const kernel = record.get();
  if (kernel == nullptr) return nullptr;
  std::ranges::fill(kernel->arguments_.list, Argument{});
  kernel->arguments_.wide.clear();
  kernel->unpassed_.store(0, std::memory_order_relaxed);
  kernel->isRevived_ = true;
  registry().add(kernel->handle(), std::move(record));
  return kernel;
}

// The driver would show old execution information in a launch, and old local arguments in a query.
void Kernel::retire(std::shared_ptr<Kernel> kernel) {
  const auto& arguments = kernel->arguments_;
  const bool hasState = kernel->hadExecInfo_ || !arguments.execInfo.empty() || !kernel->driverQueues_.empty() ||
                        std::ranges::count(arguments.list, Kind::Null, &Argument::kind) != 0;
  const auto& name = kernel->name_;
  if (const auto owner = hasState || driverIsCalledDirectly ? nullptr : UserProgram::find(kernel->origin_->program)) {
    owner->keepIdleKernel(name, std::move(kernel));
  }
}

Kernel::Kernel(driver::Kernel kernel, std::shared_ptr<const KernelOrigin> origin)
    : origin_(std::move(origin)),
      kernel_(std::move(kernel)),
      context_(driver::info<cl_context>(api().clGetKernelInfo, handle(), CL_KERNEL_CONTEXT)),
      name_(driver::info<std::string>(api().clGetKernelInfo, handle(), CL_KERNEL_FUNCTION_NAME)) {
  if (!origin_->lowered) {
    arguments_.list.resize(driver::info<cl_uint>(api().clGetKernelInfo, handle(), CL_KERNEL_NUM_ARGS));
    return;
  }
  entry_ = findKernel(*origin_->lowered, name_);
  if (entry_ == nullptr) throw driver::Error(CL_INVALID_KERNEL_NAME, "the program has no kernel " + name_);
  isParent_ = entry_->usesRuntime;
  arguments_.list.resize(entry_->parameters.size());
  driver::check(passVariables(handle(), nullptr), "clSetKernelArg");
}

// Not every driver's clCloneKernel copies the arguments.
Kernel& Kernel::clone() {
  const auto copy = std::make_shared<Kernel>(driver::createKernel(origin_->driverProgram, name_), origin_);
  if (driverIsCalledDirectly) {
    cl_int status = passArguments();
    if (status == CL_SUCCESS) copy->kernel_ = driver::Kernel::adopt(api().clCloneKernel(handle(), &status));
    driver::check(status, "clCloneKernel");
    copy->arguments_ = arguments_;
  } else {
    copy->arguments_ = arguments_;
    for (cl_uint index = 0; index < arguments_.list.size(); ++index) {
      auto& argument = copy->arguments_.list[index];
      if (argument.isHandle() && Memory::find(argument.address()) == nullptr) argument = {};
      if (argument.kind == Kind::Unset) continue;
      driver::check(passArgument(copy->handle(), index, arguments_), "clSetKernelArg");
    }
    for (const auto& [name, value] : arguments_.execInfo) {
      driver::check(api().clSetKernelExecInfo(copy->handle(), name, value.size(), value.data()), "clSetKernelExecInfo");
    }
  }
  copy->driverQueues_ = driverQueues_;
  registry().add(copy->handle(), copy);
  return *copy;
}

void Kernel::checkArgument(cl_uint index, const Argument& argument) const {
  if (index >= arguments_.list.size()) throw driver::Error(CL_INVALID_ARG_INDEX, name_ + " has no such parameter");
  if (entry_ == nullptr) return;
  const auto& parameter = entry_->parameters[index];
  const bool sized = parameter.kind == ParameterKind::Value || parameter.kind == ParameterKind::Queue;
  if (sized && argument.kind != Kind::Null && argument.size != parameter.size) {
    throw driver::Error(CL_INVALID_ARG_SIZE, parameter.name + " takes " + std::to_string(parameter.size) + " bytes");
  }
  if (parameter.kind == ParameterKind::Queue && DeviceQueue::find(argument.address()) == nullptr) {
    throw driver::Error(CL_INVALID_DEVICE_QUEUE, parameter.name + " takes a queue with CL_QUEUE_ON_DEVICE");
  }
}

cl_int Kernel::setAnyArgument(cl_uint index, std::size_t size, const void* value) {
  // A new memory object may have the handle of one that has gone.
  if (const auto now = Memory::registry().changes(); std::exchange(memoryChanges_, now) != now) setSinceThen_ = 0;
  const auto bit = index < kMostDeferred ? std::uint64_t{1} << index : 0;
  const bool mayDefer = bit != 0 && !driverIsCalledDirectly.load(std::memory_order_relaxed);
  if (mayDefer && (setSinceThen_ & bit) != 0 && arguments_.holds(index, size, value)) return CL_SUCCESS;

  const auto argument = classifyArgument(size, value);
  if (entry_ == nullptr && argument.kind == Kind::Value) {
    if (const auto* queue = DeviceQueue::inArgument(size, value)) return setDriverQueue(index, queue->inDriver);
  }
  const auto unpassed = unpassed_.load(std::memory_order_relaxed);
  if (mayDefer && index < arguments_.list.size() && isLike(arguments_.list[index], argument)) {
    unpassed_.store(unpassed | bit, std::memory_order_relaxed);
  } else {
    checkArgument(index, argument);
    if (const cl_int status = api().clSetKernelArg(handle(), index, size, value); status != CL_SUCCESS) return status;
    unpassed_.store(unpassed & ~bit, std::memory_order_relaxed);
  }
  arguments_.store(index, argument, value);
  setSinceThen_ |= bit;
  return CL_SUCCESS;
}

cl_int Kernel::setDriverQueue(cl_uint index, const driver::Queue& queue) {
  driver::require(static_cast<bool>(queue), CL_INVALID_DEVICE_QUEUE,
                  "the program is not from source, and the driver has no device queue for it");
  auto* const handle = queue.get();
  const cl_int status = setArgument(index, sizeof(cl_command_queue), static_cast<const void*>(&handle));
  if (status == CL_SUCCESS) driverQueues_[index] = queue;
  return status;
}

cl_int Kernel::setAddress(cl_uint index, Kind kind, const void* address) {
  const Argument argument{kind, sizeof(address), reinterpret_cast<std::uintptr_t>(address)};
  if (index >= arguments_.list.size()) return CL_INVALID_ARG_INDEX;
  if (const cl_int status = passAddress(handle(), index, argument); status != CL_SUCCESS) {
    return status;
  }
  if (index < kMostDeferred) unpassed_ &= ~(std::uint64_t{1} << index);
  arguments_.list[index] = argument;
  return CL_SUCCESS;
}

cl_int Kernel::setExecInfo(cl_kernel_exec_info name, std::size_t size, const void* value) {
  const cl_int status = api().clSetKernelExecInfo(handle(), name, size, value);
  hadExecInfo_ = true;
  if (status == CL_SUCCESS) arguments_.storeExecInfo(name, size, value);
  return status;
}

cl_int Kernel::passDeferred() {
  const std::lock_guard lock(mutex_);
  for (auto left = unpassed_.load(std::memory_order_relaxed); left != 0; left &= left - 1) {
    const auto index = std::countr_zero(left);
    const auto& argument = arguments_.list[index];
    if (argument.isHandle() && Memory::find(argument.address()) == nullptr) return CL_INVALID_MEM_OBJECT;
    if (const cl_int status = passArgument(handle(), index, arguments_); status != CL_SUCCESS) {
      return status;
    }
  }
  unpassed_.store(0, std::memory_order_release);
  return CL_SUCCESS;
}

cl_int Kernel::passVariables(cl_kernel kernel, cl_mem variables) const {
  return api().clSetKernelArg(kernel, arguments_.list.size(), sizeof(cl_mem), &variables);
}

bool KernelTarget::layerServesNonUniform() const {
  return build && build->allowsNonUniformGroups() && !driver::capabilities(device).features.nonUniformGroups;
}

const KernelTarget& Kernel::findTarget(cl_device_id device) {
  const std::lock_guard lock(mutex_);
  auto found = std::ranges::find(targets_, device, &KernelTarget::device);
  if (found == targets_.end()) {
    const auto build = findBuild(origin_->program, device);
    targets_.push_front({this, device, build, KernelFunction::of(context_, device, build, name_),
                         build ? build->variables() : nullptr});
    found = targets_.begin();
  }
  lastTarget_.store(&*found, std::memory_order_release);
  return *found;
}

Kernel::Spare Kernel::spare() {
  auto held = lockSpare();
  spare_->arguments.clear();
  return held;
}

Kernel::Spare Kernel::lockSpare() {
  {
    const std::lock_guard lock(mutex_);
    if (!spare_) spare_ = SharedSpare::of(origin_.get(), name_);
  }
  std::unique_lock lock(spare_->mutex);
  // Nothing takes execution information away from a kernel.
  if (!spare_->kernel || std::exchange(spare_->hasExecInfo, false)) {
    spare_->kernel = driver::createKernel(origin_->driverProgram, name_);
    spare_->arguments.clear();
  }
  return {std::move(lock), spare_->kernel.get()};
}

cl_int Kernel::enqueue(const graph::Launch& launch, cl_command_queue queue, cl_event* event) {
  const auto held = lockSpare();
  auto& known = spare_->arguments;
  if (const auto now = Memory::registry().changes(); std::exchange(spare_->memoryChanges, now) != now) known.clear();
  known.resize(launch.arguments.list.size());
  cl_int status = entry_ != nullptr ? passVariables(held.kernel, launch.kernel->variables) : CL_SUCCESS;
  for (cl_uint index = 0; index < launch.arguments.list.size() && status == CL_SUCCESS; ++index) {
    const auto& argument = launch.arguments.list[index];
    if (argument == known[index] && standsForItself(argument)) continue;
    status = passArgument(held.kernel, index, launch.arguments);
    known[index] = status == CL_SUCCESS ? argument : Argument{};
  }
  for (const auto& [name, value] : launch.arguments.execInfo) {
    if (status == CL_SUCCESS) status = api().clSetKernelExecInfo(held.kernel, name, value.size(), value.data());
    spare_->hasExecInfo = true;
  }
  if (status != CL_SUCCESS) return status;
  const auto& range = launch.range;
  const std::size_t offset[] = {range.offset[0], range.offset[1], range.offset[2]};
  const std::size_t global[] = {range.items[0], range.items[1], range.items[2]};
  const std::size_t local[] = {range.group[0], range.group[1], range.group[2]};
  return api().clEnqueueNDRangeKernel(queue, held.kernel, range.dimensions, offset, global,
                                      local[0] == 0 ? nullptr : local, 0, nullptr, event);
}

}  // namespace reprise::runtime
