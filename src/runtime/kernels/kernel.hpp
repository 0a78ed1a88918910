// The layer's record of a kernel. The application's handle is the driver's.
#pragma once

#include <algorithm>
#include <atomic>
#include <forward_list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "driver/handle.hpp"
#include "module/module.hpp"
#include "runtime/kernels/arguments.hpp"
#include "runtime/kernels/function.hpp"
#include "runtime/kernels/nd_range.hpp"
#include "runtime/objects/registry.hpp"
#include "support/immortal.hpp"

namespace reprise::runtime {

class Kernel;
struct KernelOrigin;

// Set once the application has an extension function of the driver's that takes queues, kernels or memory, and whose
// signature is unknown. Its calls pass no layer, so from then on nothing is held back that need not be.
inline std::atomic<bool> driverIsCalledDirectly = false;

// A kernel on one device.
struct KernelTarget {
  Kernel* kernel = nullptr;
  cl_device_id device = nullptr;
  std::shared_ptr<const Build> build;
  std::shared_ptr<KernelFunction> function;
  cl_mem variables = nullptr;

  [[nodiscard]] bool layerServesNonUniform() const;
};

class Kernel : public Shared {
 public:
  static Registry<Kernel>& registry() { return immortal<Registry<Kernel>>(); }
  static Kernel* find(cl_kernel handle) { return registry().find(handle); }
  static Kernel& of(cl_kernel handle) {
    auto* const kernel = find(handle);
    return kernel != nullptr ? *kernel : refuse();
  }
  // Lists a kernel that the driver has made from the origin's driverProgram.
  static Kernel& track(driver::Kernel kernel, std::shared_ptr<const KernelOrigin> origin);
  // Lists a kernel that `retire` has kept, as if it were new. Null if there is none.
  static Kernel* revive(cl_program program, const char* name);
  // The application has released its last reference.
  static void retire(std::shared_ptr<Kernel> kernel);

  Kernel(driver::Kernel kernel, std::shared_ptr<const KernelOrigin> origin);
  Kernel& clone();

  [[nodiscard]] cl_kernel handle() const { return kernel_.get(); }
  [[nodiscard]] cl_context context() const { return context_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const KernelOrigin& origin() const { return *origin_; }
  // Null unless the program is lowered.
  [[nodiscard]] const Entry* entry() const { return entry_; }
  [[nodiscard]] bool isParent() const { return isParent_; }
  // The driver's kernel may then have arguments that the application has not set.
  [[nodiscard]] bool isRevived() const { return isRevived_; }
  [[nodiscard]] const graph::Arguments& arguments() const { return arguments_; }

  // An argument like the one before it is known to be valid, and reaches the driver only when that needs it. An
  // equal one need not reach it at all.
  cl_int setArgument(cl_uint index, std::size_t size, const void* value) {
    return defersWord(index, size, value) ? CL_SUCCESS : setAnyArgument(index, size, value);
  }
  // `kind` is Svm or Usm.
  cl_int setAddress(cl_uint index, Argument::Kind kind, const void* address);
  cl_int setExecInfo(cl_kernel_exec_info name, std::size_t size, const void* value);
  // Brings the driver's kernel up to date.
  cl_int passArguments() { return unpassed_.load(std::memory_order_acquire) == 0 ? CL_SUCCESS : passDeferred(); }
  // The layer's own checks, for a lowered kernel's parameters.
  void checkArgument(cl_uint index, const Argument& argument) const;

  const KernelTarget& on(cl_device_id device) {
    const auto* last = lastTarget_.load(std::memory_order_acquire);
    return last != nullptr && last->device == device ? *last : findTarget(device);
  }

  // With the kernel's present arguments.
  cl_int enqueue(const KernelTarget& target, cl_command_queue queue, const NdRange& range, cl_uint waitCount,
                 const cl_event* waits, cl_event* event) {
    if (const cl_int status = passArguments(); status != CL_SUCCESS) return status;
    // Each device has variables of its own.
    std::unique_lock lock(mutex_, std::defer_lock);
    if (target.variables != nullptr) [[unlikely]] {
      lock.lock();
      if (const cl_int status = passVariables(handle(), target.variables); status != CL_SUCCESS) return status;
    }
    return driver::api().clEnqueueNDRangeKernel(queue, handle(), range.dimensions, range.offset, range.global,
                                                range.local, waitCount, waits, event);
  }
  // With others, from any thread.
  cl_int enqueue(const graph::Launch& launch, cl_command_queue queue, cl_event* event);

  // A second kernel of the driver's, whose arguments the application cannot change. Kernels of one program
  // and name share it.
  struct Spare {
    std::unique_lock<std::mutex> lock;
    cl_kernel kernel;
  };
  Spare spare();

 private:
  static constexpr std::size_t kMostDeferred = 64;

  struct SharedSpare;
  [[noreturn]] static Kernel& refuse();
  const KernelTarget& findTarget(cl_device_id device);
  Spare lockSpare();
  cl_int passVariables(cl_kernel kernel, cl_mem variables) const;
  // The commonest change: 4 bytes for 4 others.
  bool defersWord(cl_uint index, std::size_t size, const void* value) {
    if (size != sizeof(cl_uint) || value == nullptr || index >= std::min(arguments_.list.size(), kMostDeferred) ||
        driverIsCalledDirectly.load(std::memory_order_relaxed)) {
      return false;
    }
    auto& held = arguments_.list[index];
    if (held.kind != Argument::Kind::Value || held.size != size) return false;
    const auto before = held.value;
    std::memcpy(&held.value, value, sizeof(cl_uint));
    if (held.value != before) {
      unpassed_.store(unpassed_.load(std::memory_order_relaxed) | std::uint64_t{1} << index, std::memory_order_relaxed);
    }
    return true;
  }
  cl_int setAnyArgument(cl_uint index, std::size_t size, const void* value);
  cl_int passDeferred();
  // A kernel that is not lowered takes the driver's device queue in place of the layer's.
  cl_int setDriverQueue(cl_uint index, const driver::Queue& queue);

  // The driver's kernels go first, or its program could not be built again.
  std::shared_ptr<const KernelOrigin> origin_;
  driver::Kernel kernel_;
  cl_context context_;
  std::string name_;
  const Entry* entry_ = nullptr;
  bool isParent_ = false;
  bool isRevived_ = false;
  bool hadExecInfo_ = false;

  graph::Arguments arguments_;
  std::map<cl_uint, driver::Queue> driverQueues_;  // By parameter; kept alive for launches that are held back.
  std::atomic<std::uint64_t> unpassed_ = 0;        // A bit for each argument that can be deferred.
  std::uint64_t memoryChanges_ = 0;                // The registry's, when an argument was last set.
  std::uint64_t setSinceThen_ = 0;                 // The arguments that have been set since that number last changed.
  std::atomic<const KernelTarget*> lastTarget_ = nullptr;
  std::mutex mutex_;  // Guards the two below, and the passing of arguments by concurrent launches.
  std::forward_list<KernelTarget> targets_;

  std::shared_ptr<SharedSpare> spare_;
};

}  // namespace reprise::runtime
