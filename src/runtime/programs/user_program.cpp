#include "runtime/programs/user_program.hpp"

#include <algorithm>
#include <shared_mutex>
#include <unordered_map>

#include "driver/capabilities.hpp"
#include "driver/info.hpp"
#include "runtime/programs/known_binaries.hpp"
#include "support/immortal.hpp"

namespace reprise::runtime {
namespace {

struct Registry {
  std::shared_mutex mutex;  // Guards `programs`.
  std::unordered_map<cl_program, std::weak_ptr<UserProgram>> programs;
};

std::string binaryOf(cl_program program, const DeviceProgram& part) {
  if (!part.programSource) return "";
  Binary binary{part.type, *part.programSource, ""};
  if (binary.programSource.needsLowering) return encodeBinary(binary);
  binary.driverBinary = driverBinary(program, part.device);
  if (!binary.driverBinary.empty()) rememberSource(part.device, binary);
  return std::move(binary.driverBinary);
}

}  // namespace

void DeviceProgram::restart(const std::string& newOptions) {
  auto* const same = device;
  *this = {};
  device = same;
  options = newOptions;
}

void DeviceProgram::fail(const std::string& why) {
  restart(std::string(options));
  byLayer = true;
  status = CL_BUILD_ERROR;
  log = why;
}

const DeviceProgram* ProgramState::find(cl_device_id device) const {
  auto found = std::ranges::find(perDevice, device, &DeviceProgram::device);
  if (found == perDevice.end()) {
    // A sub-device has the same Capabilities object as its parent.
    found = std::ranges::find(perDevice, &driver::capabilities(device),
                              [](const DeviceProgram& part) { return &driver::capabilities(part.device); });
  }
  return found == perDevice.end() ? nullptr : &*found;
}

bool ProgramState::anyByLayer() const { return std::ranges::any_of(perDevice, &DeviceProgram::byLayer); }

cl_program UserProgram::add(driver::Program program, cl_context context, Origin origin, Source source,
                            ProgramState state) {
  const auto record = std::make_shared<UserProgram>(program, context, origin, std::move(source), std::move(state));
  auto& registry = immortal<Registry>();
  {
    const std::lock_guard lock(registry.mutex);
    registry.programs[program.get()] = record;
  }
  record->retain();
  return program.detach();
}

std::shared_ptr<UserProgram> UserProgram::find(cl_program handle) {
  auto& registry = immortal<Registry>();
  const std::shared_lock lock(registry.mutex);
  const auto found = registry.programs.find(handle);
  return found == registry.programs.end() ? nullptr : found->second.lock();
}

UserProgram::UserProgram(driver::Program program, cl_context context, Origin origin, Source source, ProgramState state)
    : context_(driver::Context::retain(context)),
      program_(std::move(program)),
      origin_(origin),
      source_(std::move(source)),
      state_(std::make_shared<const ProgramState>(std::move(state))) {}

UserProgram::~UserProgram() {
  auto& registry = immortal<Registry>();
  const std::lock_guard lock(registry.mutex);
  registry.programs.erase(handle());
}

void UserProgram::retain() {
  const std::lock_guard lock(mutex_);
  if (references_++ == 0) self_ = shared_from_this();
}

// The caller has a shared_ptr, so resetting `self_` cannot destroy the record here.
void UserProgram::release() {
  std::unique_lock lock(mutex_);
  if (references_ == 0) throw driver::Error(CL_INVALID_PROGRAM, "the program is already released");
  if (--references_ != 0) return;
  self_.reset();
  lock.unlock();
  dropIdleKernels();
}

void UserProgram::keepIdleKernel(const std::string& name, std::shared_ptr<Kernel> kernel) {
  const std::lock_guard lock(mutex_);
  if (references_ != 0) idleKernels_[name].swap(kernel);
}

std::shared_ptr<Kernel> UserProgram::takeIdleKernel(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const auto found = idleKernels_.find(name);
  return found == idleKernels_.end() ? nullptr : std::move(found->second);
}

void UserProgram::dropIdleKernels() {
  decltype(idleKernels_) dropped;
  const std::lock_guard lock(mutex_);
  dropped.swap(idleKernels_);
}

std::shared_ptr<const ProgramState> UserProgram::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

std::shared_ptr<const KernelOrigin> UserProgram::kernelOrigin() {
  struct Holder : KernelOrigin {
    std::shared_ptr<UserProgram> owner;
  };
  const std::lock_guard lock(mutex_);
  if (auto shared = kernels_.lock()) return shared;
  if (!state_->lowered && state_->anyByLayer() &&
      std::ranges::none_of(state_->perDevice, [](const DeviceProgram& part) { return part.build != nullptr; })) {
    throw driver::Error(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built");
  }
  auto* const driverProgram = state_->lowered ? state_->loweredKernels.get() : handle();
  auto holder = std::make_shared<const Holder>(Holder{{handle(), driverProgram, state_->lowered}, shared_from_this()});
  kernels_ = holder;
  return holder;
}

std::shared_ptr<const std::vector<std::string>> UserProgram::binaries() {
  const std::lock_guard lock(building_);
  if (!binaries_) {
    const auto current = state();
    std::vector<std::string> binaries;
    binaries.reserve(current->perDevice.size());
    for (const auto& part : current->perDevice) binaries.push_back(binaryOf(handle(), part));
    binaries_ = std::make_shared<const std::vector<std::string>>(std::move(binaries));
  }
  return binaries_;
}

std::unique_lock<std::mutex> UserProgram::lockForBuilding() {
  dropIdleKernels();
  std::unique_lock building(building_);
  const std::lock_guard lock(mutex_);
  if (!kernels_.expired()) throw driver::Error(CL_INVALID_OPERATION, "the program still has kernels");
  return building;
}

void UserProgram::publish(ProgramState state) {
  auto next = std::make_shared<const ProgramState>(std::move(state));
  binaries_.reset();
  const std::lock_guard lock(mutex_);
  state_.swap(next);
}

std::shared_ptr<const Build> findBuild(cl_program program, cl_device_id device) {
  const auto record = UserProgram::find(program);
  if (!record) return nullptr;
  const auto state = record->state();
  const auto* part = state->find(device);
  return part == nullptr ? nullptr : part->build;
}

std::shared_ptr<const KernelOrigin> kernelOrigin(cl_program program) {
  if (const auto record = UserProgram::find(program)) return record->kernelOrigin();
  // Some drivers refuse a handle once its last reference is released, even while a kernel keeps the object.
  struct Foreign : KernelOrigin {
    driver::Context context;
    driver::Program reference;
  };
  auto* const context = driver::info<cl_context>(driver::api().clGetProgramInfo, program, CL_PROGRAM_CONTEXT);
  return std::make_shared<const Foreign>(
      Foreign{{program, program, nullptr}, driver::Context::retain(context), driver::Program::retain(program)});
}

}  // namespace reprise::runtime
