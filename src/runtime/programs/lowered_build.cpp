#include "runtime/programs/lowered_build.hpp"

#include <algorithm>

#include "runtime/programs/generated.hpp"
#include "runtime/programs/translation.hpp"

namespace reprise::runtime {
namespace {

using driver::api;
using Modules = executor::Modules;

constexpr const char* kArgumentInfo = " -cl-kernel-arg-info";

bool usesRuntime(const Module& module) { return std::ranges::any_of(module.entries, &Entry::usesRuntime); }

executor::Parts partsFor(const Recipe& recipe, const Module& module) {
  return {.userKernels = true, .executor = usesRuntime(module), .detailedErrors = recipe.anyUnitHas("-g")};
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
driver::Program buildForSeveral(cl_context context, const std::vector<Product*>& products, const Modules& modules) {
  Devices devices;
  std::vector<std::string> sources;
  std::vector<std::string> options;
  for (std::size_t i = 0; i < products.size(); ++i) {
    auto* const device = devices.emplace_back(products[i]->device);
    sources.push_back(executor::generateSource({modules[i]}, driver::portableTraits(device), {.userKernels = true}));
    options.push_back(generatedOptions(*products[i]->recipe, device) + kArgumentInfo);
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

void build(cl_context context, const std::vector<Product*>& products, ProgramState& state) {
  Modules modules;
  for (auto* product : products) {
    product->recipe->needsLowering = true;
    auto lowering = lower(*product->recipe, context, product->device);
    modules.push_back(std::move(lowering.module));
    product->log = std::move(lowering.log);
  }

  // With one device, the user's kernels and the executor's share a build.
  std::shared_ptr<const executor::Executable> executable;
  if (const auto& first = *products.front(); products.size() == 1) {
    const auto parts = partsFor(*first.recipe, *modules.front());
    const auto [program, traits] = buildModules(context, first.device, modules, parts,
                                                generatedOptions(*first.recipe, first.device) + kArgumentInfo);
    state.loweredKernels = program;
    if (parts.executor)
      executable = std::make_shared<const executor::Executable>(program, first.device, modules, traits);
  } else {
    state.loweredKernels = buildForSeveral(context, products, modules);
  }
  state.lowered = modules.front();

  for (std::size_t i = 0; i < products.size(); ++i) {
    auto& product = *products[i];
    Build::Lowered lowered{modules[i], makeVariables(*modules[i], context, product.device, state.loweredKernels.get()),
                           executable};
    product.build = std::make_shared<const Build>(context, product.device, *product.recipe, std::move(lowered));
    if (usesRuntime(*modules[i])) static_cast<void>(product.build->executable());
    product.byLayer = true;
    product.status = CL_BUILD_SUCCESS;
  }
}

}  // namespace

std::string loweredSource(const Recipe& recipe, const std::shared_ptr<const Module>& module, cl_device_id device) {
  return executor::generateSource({module}, driver::executionTraits(device), partsFor(recipe, *module));
}

cl_int buildLowered(cl_context context, ProgramState& state) {
  std::vector<Product*> products;
  for (auto& product : state.products) {
    if (product.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) products.push_back(&product);
  }
  try {
    build(context, products, state);
    return CL_SUCCESS;
  } catch (const driver::Error& error) {
    for (auto* product : products) product->fail(error.what());
    state.loweredKernels = {};
    state.lowered = nullptr;
    const bool passedOn = error.code() == CL_INVALID_BUILD_OPTIONS || error.code() == CL_OUT_OF_HOST_MEMORY;
    return passedOn ? error.code() : CL_BUILD_PROGRAM_FAILURE;
  }
}

}  // namespace reprise::runtime
