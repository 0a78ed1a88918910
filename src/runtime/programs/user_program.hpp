// The layer's record of a program whose source it knows. The application's handle is a program of the driver's. If the
// source is lowered, that program is never built, and kernels come from a second one, built from generated source.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/programs/build.hpp"
#include "runtime/programs/driver_program.hpp"

namespace reprise::runtime {

// What a program holds for one device.
struct DeviceProgram {
  cl_device_id device = nullptr;
  std::string options;                         // As the user last gave them.
  std::optional<ProgramSource> programSource;  // Set if there is a binary.
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  std::shared_ptr<const Build> build;  // Set if kernels can run.

  // Set if the layer compiled it and the driver did not. The layer then answers build queries, from these fields.
  bool byLayer = false;
  cl_build_status status = CL_BUILD_NONE;
  std::string log;

  // Forgets all but the device.
  void restart(const std::string& newOptions);
  void fail(const std::string& why);
};

struct ProgramState {
  std::vector<DeviceProgram> perDevice;
  // Set if the program's executables are lowered.
  driver::Program loweredKernels;
  std::shared_ptr<const Module> lowered;

  // For a sub-device that is not listed, its parent's. Null if there is neither.
  [[nodiscard]] const DeviceProgram* find(cl_device_id device) const;
  [[nodiscard]] bool anyByLayer() const;
};

class Kernel;

class UserProgram : public std::enable_shared_from_this<UserProgram> {
 public:
  enum class Origin : std::uint8_t { Source, Binary, Link };
  struct Source {
    std::string given;  // For CL_PROGRAM_SOURCE.
    std::string clean;  // Without byte-order marks.
  };

  // Records the program, and gives the user's first reference.
  static cl_program add(driver::Program program, cl_context context, Origin origin, Source source, ProgramState state);
  // Null if the source is unknown, as for SPIR-V or a foreign binary.
  static std::shared_ptr<UserProgram> find(cl_program handle);

  // The record holds one reference of its own to the driver's program, so its handle is not reused meanwhile.
  UserProgram(driver::Program program, cl_context context, Origin origin, Source source, ProgramState state);
  UserProgram(const UserProgram&) = delete;
  UserProgram& operator=(const UserProgram&) = delete;
  ~UserProgram();

  // Count the user's references. The record lasts while there is one, or a kernel.
  void retain();
  void release();

  [[nodiscard]] cl_program handle() const { return program_.get(); }
  [[nodiscard]] cl_context context() const { return context_.get(); }
  [[nodiscard]] Origin origin() const { return origin_; }
  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] std::shared_ptr<const ProgramState> state() const;
  [[nodiscard]] std::shared_ptr<const KernelOrigin> kernelOrigin();
  // Some libraries create a kernel for each launch. So the last released kernel of each name is kept for reuse,
  // until the program is released, built again, or asked for its reference count.
  void keepIdleKernel(const std::string& name, std::shared_ptr<Kernel> kernel);
  [[nodiscard]] std::shared_ptr<Kernel> takeIdleKernel(std::string_view name);
  void dropIdleKernels();
  // One for each device; empty where it has none. They stay the same until the next build, so sizes and bytes agree.
  [[nodiscard]] std::shared_ptr<const std::vector<std::string>> binaries();

  // A build holds this lock from reading state() until publish(). Throws if the program has kernels.
  [[nodiscard]] std::unique_lock<std::mutex> lockForBuilding();
  void publish(ProgramState state);

 private:
  const driver::Context context_;
  const driver::Program program_;
  const Origin origin_;
  const Source source_;

  std::mutex building_;  // Serialises builds, and guards `binaries_`. Taken before `mutex_`.
  std::shared_ptr<const std::vector<std::string>> binaries_;

  mutable std::mutex mutex_;  // Guards the members below. No driver build runs under it.
  std::shared_ptr<const ProgramState> state_;
  std::weak_ptr<const KernelOrigin> kernels_;
  std::map<std::string, std::shared_ptr<Kernel>, std::less<>> idleKernels_;
  cl_uint references_ = 0;
  std::shared_ptr<UserProgram> self_;  // Set while references_ is not 0.
};

}  // namespace reprise::runtime
