#include "runtime/programs/lowered_build.hpp"

#include <algorithm>

#include "executor/selection.hpp"
#include "runtime/programs/generated.hpp"
#include "runtime/programs/translation.hpp"

namespace reprise::runtime {
namespace {

using driver::api;
using Modules = executor::Modules;

bool usesRuntime(const Module& module) { return std::ranges::any_of(module.entries, &Entry::usesRuntime); }

executor::Parts wantedKernels(const ProgramSource& programSource, const Module& module) {
  return {.userKernels = true, .executor = usesRuntime(module), .detailedErrors = programSource.anyUnitHas("-g")};
}

driver::Memory makeVariables(const Module& module, cl_context context, cl_device_id device, cl_program kernels) {
  if (module.variableBytes == 0) return {};
  auto image = module.variableImage;
  image.resize(module.variableBytes);
  cl_int status = CL_SUCCESS;
  auto buffer = driver::Memory::adopt(
      api().clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, image.size(), image.data(), &status));
  driver::check(status, "clCreateBuffer, for the program-scope variables,");
  if (module.hasInitialiser) runOnce(context, device, kernels, "__rp_initialise", buffer.get(), 0);
  return buffer;
}

// The user's kernels alone. Devices that need different text each pick theirs with a macro.
driver::Program buildForSeveral(cl_context context, const std::vector<DeviceProgram*>& parts, const Modules& modules) {
  Devices devices;
  std::vector<std::string> sources;
  std::vector<std::string> options;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    auto* const device = devices.emplace_back(parts[i]->device);
    sources.push_back(executor::generateSource({modules[i]}, driver::portableTraits(device), {.userKernels = true}));
    options.push_back(generatedOptions(*parts[i]->programSource, device) + kArgumentInfo);
  }
  const auto allEqual = [](const auto& list) { return std::ranges::count(list, list.front()) == std::ssize(list); };
  if (allEqual(sources) && allEqual(options)) {
    auto program = programFromSource(context, sources.front());
    buildInDriver(program.get(), devices, options.front());
    return program;
  }

  std::string source;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    source.append("#if __RP_DEVICE == ").append(std::to_string(i)).append("\n").append(sources[i]).append("\n#endif\n");
  }
  auto program = programFromSource(context, source);
  for (std::size_t i = 0; i < devices.size(); ++i) {
    buildInDriver(program.get(), {devices[i]}, options[i] + " -D__RP_DEVICE=" + std::to_string(i));
  }
  return program;
}

void build(cl_context context, const std::vector<DeviceProgram*>& parts, ProgramState& state) {
  Modules modules;
  for (auto* part : parts) {
    part->programSource->needsLowering = true;
    auto lowering = lower(*part->programSource, context, part->device);
    modules.push_back(std::move(lowering.module));
    part->log = std::move(lowering.log);
  }

  // With one device, the user's kernels and the executor's share a build.
  std::shared_ptr<const executor::Executable> executable;
  if (const auto& first = *parts.front(); parts.size() == 1) {
    const auto wanted = wantedKernels(*first.programSource, *modules.front());
    auto generated = buildModules(context, first.device, {executor::selectParents(*modules.front())}, wanted,
                                  generatedOptions(*first.programSource, first.device));
    state.loweredKernels = std::move(generated.program);
    executable = std::move(generated.executable);
  } else {
    state.loweredKernels = buildForSeveral(context, parts, modules);
  }
  state.lowered = modules.front();

  for (std::size_t i = 0; i < parts.size(); ++i) {
    auto& part = *parts[i];
    Build::Lowered lowered{modules[i], makeVariables(*modules[i], context, part.device, state.loweredKernels.get()),
                           executable};
    if (!executable && usesRuntime(*modules[i])) {
      lowered.executable =
          buildExecutable(context, part.device, {executor::selectParents(*modules[i])},
                          generatedOptions(*part.programSource, part.device), part.programSource->anyUnitHas("-g"));
    }
    part.build = std::make_shared<const Build>(context, part.device, *part.programSource, std::move(lowered));
    part.byLayer = true;
    part.status = CL_BUILD_SUCCESS;
  }
}

}  // namespace

std::string loweredSource(const ProgramSource& programSource, const std::shared_ptr<const Module>& module,
                          cl_device_id device) {
  return executor::generateSource({executor::selectParents(*module)}, driver::executionTraits(device),
                                  wantedKernels(programSource, *module));
}

cl_int buildLowered(cl_context context, ProgramState& state) {
  std::vector<DeviceProgram*> parts;
  for (auto& part : state.perDevice) {
    if (part.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) parts.push_back(&part);
  }
  try {
    build(context, parts, state);
    return CL_SUCCESS;
  } catch (const driver::Error& error) {
    for (auto* part : parts) part->fail(error.what());
    state.loweredKernels = {};
    state.lowered = nullptr;
    const bool passedOn = error.code() == CL_INVALID_BUILD_OPTIONS || error.code() == CL_OUT_OF_HOST_MEMORY;
    return passedOn ? error.code() : CL_BUILD_PROGRAM_FAILURE;
  }
}

}  // namespace reprise::runtime
