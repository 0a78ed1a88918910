// What queues and kernels need to know of a user's program.
#pragma once

#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "executor/executable.hpp"
#include "runtime/programs/program_source.hpp"

namespace reprise::runtime {

// One successful build of a program for one device. Immutable to its users, and safe to use from any thread.
class Build {
 public:
  struct Lowered {
    std::shared_ptr<const Module> module;
    driver::Memory variables;
    std::shared_ptr<const executor::Executable> executable;
  };
  Build(cl_context context, cl_device_id device, ProgramSource programSource, Lowered lowered = {});

  // The same for equal source, options and device, whatever the handle.
  [[nodiscard]] std::uint64_t identity() const { return identity_; }
  [[nodiscard]] const ProgramSource& programSource() const { return programSource_; }

  // The module that the driver's kernels came from, or null if the driver was given the user's own text. Such kernels
  // have one hidden last parameter, for variables().
  [[nodiscard]] const Module* lowered() const { return lowered_.module.get(); }
  [[nodiscard]] cl_mem variables() const { return lowered_.variables.get(); }  // Null, or initialised.
  // Whether host launches may have groups that do not divide the range.
  [[nodiscard]] bool allowsNonUniformGroups() const;

  // The following may compile, and so block, on their first call. They throw driver::Error with the reason if there
  // can be no module.

  // The lowered form, of any program. Its prefix derives from identity().
  [[nodiscard]] std::shared_ptr<const Module> module() const;
  // The options that the driver needs for source generated from module(): maths options and -cl-std, no -D or -I.
  [[nodiscard]] std::string driverOptions() const;
  // An executor for these kernels of module(), or for all if none is named. That for the kernels that enqueue is ready
  // after the build.
  [[nodiscard]] std::shared_ptr<const executor::Executable> executable(std::vector<std::string> kernels = {}) const;

 private:
  template <class T>
  struct Lazy {
    std::mutex mutex;  // Guards the other two, and is held while the value is compiled.
    std::shared_ptr<const T> value;
    std::exception_ptr failure;
  };

  driver::Context context_;
  cl_device_id device_;
  ProgramSource programSource_;
  std::uint64_t identity_;
  Lowered lowered_;
  mutable Lazy<Module> module_;
  mutable std::mutex mutex_;  // Guards the map; each of its values has its own.
  mutable std::map<std::vector<std::string>, Lazy<executor::Executable>> executables_;
};

// Null if the user's `program` has no successful build for `device` that the layer knows of, as with a foreign binary.
std::shared_ptr<const Build> findBuild(cl_program program, cl_device_id device);

// What kernels are created from. While the user has a kernel, it holds this: the program then stays alive, even if
// the user releases it, and cannot be built again.
struct KernelOrigin {
  cl_program program = nullptr;        // The user's handle, which CL_KERNEL_PROGRAM reports.
  cl_program driverProgram = nullptr;  // For the driver's clCreateKernel. It differs if the program is lowered.
  // Set if it is lowered. The user's kernels are then its entries with `isKernel`; the driver's program has others.
  std::shared_ptr<const Module> lowered;
};

// Never null. What is not a built program is refused here, with driver::Error, or by the driver's clCreateKernel.
std::shared_ptr<const KernelOrigin> kernelOrigin(cl_program program);

// The modules with the executor's kernels: tuned for the device, or portable if the driver refuses that. Throws
// driver::Error with the build log.
std::shared_ptr<const executor::Executable> buildExecutable(cl_context context, cl_device_id device,
                                                            const executor::Modules& modules,
                                                            const std::string& options, bool detailedErrors = false);

// Builds generated source, through the disk cache. Throws driver::Error with the build log.
driver::Program buildGenerated(cl_context context, cl_device_id device, const std::string& source,
                               const std::string& options);

}  // namespace reprise::runtime
