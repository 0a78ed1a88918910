// clLinkProgram: the driver links ordinary inputs; if any needs lowering, all are lowered together.
#include <algorithm>

#include "driver/info.hpp"
#include "runtime/programs/lowered_build.hpp"
#include "runtime/programs/operations.hpp"

namespace reprise::runtime {
namespace {

using driver::api;
using Inputs = std::vector<std::shared_ptr<const ProgramState>>;  // Null where the layer does not know the text.

bool isLinkable(const DeviceProgram* part) {
  return part != nullptr && part->programSource &&
         (part->type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT || part->type == CL_PROGRAM_BINARY_TYPE_LIBRARY);
}

// Nothing if no input has a binary for the device.
std::optional<ProgramSource> combine(const Inputs& inputs, cl_device_id device, const Options& options) {
  ProgramSource programSource;
  programSource.linkOptions = options;
  std::size_t linkable = 0;
  for (const auto& input : inputs) {
    const auto* part = input->find(device);
    if (!isLinkable(part)) continue;
    ++linkable;
    const auto& own = *part->programSource;
    programSource.units.insert(programSource.units.end(), own.units.begin(), own.units.end());
    programSource.linkOptions.insert(programSource.linkOptions.end(), own.linkOptions.begin(), own.linkOptions.end());
    programSource.save(own.savedFiles);
  }
  if (linkable == 0) return std::nullopt;
  if (linkable != inputs.size()) throw driver::Error(CL_INVALID_OPERATION, "an input is not compiled for a device");
  return programSource;
}

ProgramState combineAll(const Inputs& inputs, const Devices& devices, const std::string& options) {
  const auto split = splitOptions(options);
  auto state = emptyState(devices);
  for (auto& part : state.perDevice) {
    part.options = options;
    part.programSource = combine(inputs, part.device, split);
    if (!part.programSource) continue;
    part.type =
        hasOption(split, "-create-library") ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
  return state;
}

cl_int linkInLayer(cl_context context, ProgramState& state) {
  bool any = false;
  bool executable = false;
  for (auto& part : state.perDevice) {
    part.byLayer = true;
    if (!part.programSource) continue;
    any = part.programSource->needsLowering = true;
    part.status = CL_BUILD_SUCCESS;
    executable = part.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
  if (!any) throw driver::Error(CL_INVALID_OPERATION, "no input is a compiled object or a library");
  return !executable || buildLowered(context, state) == CL_SUCCESS ? CL_SUCCESS : CL_LINK_PROGRAM_FAILURE;
}

}  // namespace

Linked linkProgram(cl_context context, const Devices& devices, const std::string& options,
                   const std::vector<cl_program>& inputs) {
  Inputs states;
  for (auto* input : inputs) {
    const auto record = UserProgram::find(input);
    states.push_back(record ? record->state() : nullptr);
  }
  const bool foreign = std::ranges::count(states, nullptr) != 0;
  const auto add = [&](driver::Program program, ProgramState state) {
    return UserProgram::add(std::move(program), context, UserProgram::Origin::Link, {}, std::move(state));
  };

  Linked linked;
  if (std::ranges::any_of(states, [](const auto& state) { return state && state->anyByLayer(); })) {
    if (foreign)
      throw driver::Error(
          CL_INVALID_OPERATION,
          "a lowered program links only with programs from source, or from binaries whose source is in the cache");
    requireDevicesOf(context, devices);
    const auto all = driver::info<Devices>(api().clGetContextInfo, context, CL_CONTEXT_DEVICES);
    auto state = combineAll(states, devices.empty() ? all : devices, options);
    linked.status = linkInLayer(context, state);
    linked.program = add(placeholderProgram(context), std::move(state));
    return linked;
  }

  linked.program = api().clLinkProgram(context, devices.size(), devices.empty() ? nullptr : devices.data(),
                                       options.c_str(), inputs.size(), inputs.data(), nullptr, nullptr, &linked.status);
  // The driver may link what the layer took for an executable, if both kinds of binary are the same bytes to it.
  const auto isExecutable = [](const auto& state) {
    return std::ranges::count(state->perDevice, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, &DeviceProgram::type) != 0;
  };
  if (foreign || linked.status != CL_SUCCESS || std::ranges::any_of(states, isExecutable)) return linked;
  auto program = driver::Program::adopt(linked.program);
  auto state =
      combineAll(states, driver::info<Devices>(api().clGetProgramInfo, program.get(), CL_PROGRAM_DEVICES), options);
  for (auto& part : state.perDevice) {
    if (part.type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE) continue;
    part.build = std::make_shared<const Build>(context, part.device, *part.programSource);
  }
  linked.program = add(std::move(program), std::move(state));
  return linked;
}

}  // namespace reprise::runtime
