// clBuildProgram and clCompileProgram: decides who compiles the text, the driver or the layer.
#include <algorithm>
#include <functional>
#include <future>
#include <map>

#include "driver/info.hpp"
#include "runtime/programs/lowered_build.hpp"
#include "runtime/programs/operations.hpp"
#include "runtime/programs/translation.hpp"
#include "support/log.hpp"

namespace reprise::runtime {
namespace {

using driver::api;
using DevicePrograms = std::vector<DeviceProgram*>;
using DriverCall = std::function<cl_int(const Devices&, const char* options)>;

DevicePrograms choose(ProgramState& state, const Devices& devices) {
  for (auto* device : devices) {
    if (state.find(device) == nullptr) throw driver::Error(CL_INVALID_DEVICE, "a device is not the program's");
  }
  DevicePrograms chosen;
  for (auto& part : state.perDevice) {
    const auto selectsPart = [&](cl_device_id device) { return state.find(device) == &part; };
    if (devices.empty() || std::ranges::any_of(devices, selectsPart)) chosen.push_back(&part);
  }
  return chosen;
}

void startFromSource(const DevicePrograms& parts, const SourceUnit& unit, const std::string& options,
                     cl_program_binary_type type) {
  for (auto* part : parts) {
    part->restart(options);
    part->programSource.emplace().units = {unit};
    part->type = type;
  }
}

// False if the layer's compiler failed. Each part then has the log.
bool examineAll(const DevicePrograms& parts) {
  try {
    for (auto* part : parts) examine(*part->programSource, part->device);
    return true;
  } catch (const driver::Error& error) {
    for (auto* part : parts) part->fail(error.what());
    return false;
  }
}

bool needsLowering(const DeviceProgram& part) { return part.programSource && part.programSource->needsLowering; }

// The user's options reach the driver as they are, but for a -cl-std that it would refuse.
cl_int callDriver(const DevicePrograms& parts, const std::string& options, const DriverCall& call) {
  const auto version = languageVersion(splitOptions(options));
  std::map<unsigned, Devices> groups;
  for (const auto* part : parts) groups[driverVersion(part->device, version)].push_back(part->device);
  cl_int result = CL_SUCCESS;
  for (const auto& [accepted, devices] : groups) {
    const cl_int status =
        call(devices, (accepted == version ? options : withLanguageVersion(options, accepted)).c_str());
    if (result == CL_SUCCESS) result = status;
  }
  return result;
}

// Records for which devices the driver's build succeeded.
void recordDriverResult(const UserProgram& program, const DevicePrograms& parts, cl_int status) {
  const bool unchanged = status == CL_INVALID_OPERATION || status == CL_INVALID_DEVICE || status == CL_INVALID_VALUE;
  if (unchanged) driver::check(status, "The driver");
  for (auto* part : parts) {
    const bool made = status == CL_SUCCESS ||
                      driver::info<cl_build_status>(api().clGetProgramBuildInfo, program.handle(), part->device,
                                                    CL_PROGRAM_BUILD_STATUS) == CL_BUILD_SUCCESS;
    if (!made && program.origin() == UserProgram::Origin::Source) part->restart(std::string(part->options));
    if (made && part->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
      part->build = std::make_shared<const Build>(program.context(), part->device, *part->programSource);
    }
  }
}

void startFromBinary(const DevicePrograms& parts, const std::string& options) {
  for (auto* part : parts) {
    if (!part->programSource) throw driver::Error(CL_INVALID_BINARY, "the program has no valid binary for a device");
    part->options = options;
    part->type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    part->build = nullptr;
  }
}

bool isLoweredExecutable(const DeviceProgram& part) {
  return part.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE && needsLowering(part);
}

void dropUnusedKernels(ProgramState& state) {
  if (std::ranges::any_of(state.perDevice, isLoweredExecutable)) return;
  state.loweredKernels = {};
  state.lowered = nullptr;
}

cl_int compileInLayer(cl_context context, const DevicePrograms& parts) {
  cl_int status = CL_SUCCESS;
  for (auto* part : parts) {
    try {
      part->programSource->needsLowering = true;
      part->log = checkUnit(*part->programSource, context, part->device);
      part->byLayer = true;
      part->status = CL_BUILD_SUCCESS;
    } catch (const driver::Error& error) {
      part->fail(error.what());
      status = error.code() == CL_INVALID_BUILD_OPTIONS ? CL_INVALID_COMPILER_OPTIONS : CL_COMPILE_PROGRAM_FAILURE;
    }
  }
  return status;
}

SourceUnit unitOf(const UserProgram& program, const std::string& options) {
  SourceUnit unit;
  unit.source.text = program.source().clean;
  unit.options = splitOptions(options);
  return unit;
}

// The driver compiles the user's own source. The headers of an OpenCL C 1.x program are saved on another thread
// meanwhile, since fusion may need them later.
cl_int buildUnchanged(const UserProgram& program, const DevicePrograms& parts, const std::string& options,
                      const DriverCall& call) {
  const auto& programSource = *parts.front()->programSource;
  std::future<bool> saving;
  if (program.origin() == UserProgram::Origin::Source && programSource.version() < kVersion20 &&
      programSource.hasIncludes()) {
    saving = std::async(std::launch::async, examineAll, parts);
  }
  const cl_int status = callDriver(parts, options, call);
  if (saving.valid()) saving.get();
  recordDriverResult(program, parts, status);
  return status;
}

// What the layer cannot lower, the driver may still build. `examined` is the state from before the layer's attempt.
// True if that succeeds, and `state` is then the driver's. Otherwise `state` keeps the layer's log.
bool fallBackToDriver(const UserProgram& program, ProgramState& state, ProgramState examined, const Devices& devices,
                      const std::string& options, const DriverCall& call) {
  if (program.origin() != UserProgram::Origin::Source) return false;
  const auto parts = choose(examined, devices);
  for (auto* part : parts) {
    if (!driverMayBuild(*part->programSource, program.context(), part->device)) return false;
    part->programSource->needsLowering = false;
  }
  // Kernels come from one driver program, so no other device may have a lowered one.
  if (std::ranges::any_of(examined.perDevice, isLoweredExecutable)) return false;
  if (buildUnchanged(program, parts, options, call) != CL_SUCCESS) return false;
  log(LogLevel::Info,
      "the driver has built a program that Reprise could not: " + state.find(parts.front()->device)->log);
  state = std::move(examined);
  return true;
}

cl_int finish(UserProgram& program, ProgramState& state, cl_int status) {
  dropUnusedKernels(state);
  program.publish(std::move(state));
  return status;
}

}  // namespace

cl_int buildProgram(UserProgram& program, const Devices& devices, const std::string& options) {
  if (program.origin() == UserProgram::Origin::Link) {
    throw driver::Error(CL_INVALID_OPERATION, "a linked program cannot be built again");
  }
  const auto lock = program.lockForBuilding();
  auto state = *program.state();
  const auto parts = choose(state, devices);
  if (program.origin() == UserProgram::Origin::Source) {
    const auto unit = unitOf(program, options);
    startFromSource(parts, unit, options, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    if (languageVersion(unit.options) >= kVersion20 && !examineAll(parts)) {
      return finish(program, state, CL_BUILD_PROGRAM_FAILURE);
    }
  } else {
    startFromBinary(parts, options);
  }

  const auto inDriver = [&](const Devices& group, const char* driverOptions) {
    return api().clBuildProgram(program.handle(), group.size(), group.data(), driverOptions, nullptr, nullptr);
  };
  if (std::ranges::any_of(state.perDevice, isLoweredExecutable)) {
    const auto examined = state;
    const cl_int status = buildLowered(program.context(), state);
    const bool rescued =
        status == CL_BUILD_PROGRAM_FAILURE && fallBackToDriver(program, state, examined, devices, options, inDriver);
    return finish(program, state, rescued ? CL_SUCCESS : status);
  }
  return finish(program, state, buildUnchanged(program, parts, options, inDriver));
}

cl_int compileProgram(UserProgram& program, const Devices& devices, const std::string& options, Headers headers) {
  if (program.origin() != UserProgram::Origin::Source) {
    throw driver::Error(CL_INVALID_OPERATION, "the program has no source to compile");
  }
  auto unit = unitOf(program, options);
  for (std::size_t i = 0; i < headers.programs.size(); ++i) {
    const auto header = UserProgram::find(headers.programs[i]);
    if (!header) throw driver::Error(CL_INVALID_PROGRAM, "a header is not a program with source");
    unit.headers.push_back({headers.names[i], header->source().clean});
  }

  const auto lock = program.lockForBuilding();
  auto state = *program.state();
  const auto parts = choose(state, devices);
  startFromSource(parts, unit, options, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  if (languageVersion(unit.options) >= kVersion20 && !examineAll(parts)) {
    return finish(program, state, CL_COMPILE_PROGRAM_FAILURE);
  }

  const auto inDriver = [&](const Devices& group, const char* driverOptions) {
    const bool none = headers.programs.empty();
    return api().clCompileProgram(program.handle(), group.size(), group.data(), driverOptions, headers.programs.size(),
                                  none ? nullptr : headers.programs.data(), none ? nullptr : headers.names.data(),
                                  nullptr, nullptr);
  };
  if (std::ranges::any_of(parts, [](const DeviceProgram* part) { return needsLowering(*part); })) {
    const auto examined = state;
    const cl_int status = compileInLayer(program.context(), parts);
    const bool rescued =
        status == CL_COMPILE_PROGRAM_FAILURE && fallBackToDriver(program, state, examined, devices, options, inDriver);
    return finish(program, state, rescued ? CL_SUCCESS : status);
  }
  return finish(program, state, buildUnchanged(program, parts, options, inDriver));
}

}  // namespace reprise::runtime
