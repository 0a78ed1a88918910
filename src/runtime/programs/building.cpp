// clBuildProgram and clCompileProgram: decides who compiles the text, the driver or the layer.
#include <algorithm>
#include <functional>
#include <future>
#include <map>

#include "driver/info.hpp"
#include "runtime/programs/lowered_build.hpp"
#include "runtime/programs/operations.hpp"
#include "runtime/programs/translation.hpp"

namespace reprise::runtime {
namespace {

using driver::api;
using Products = std::vector<Product*>;
using DriverCall = std::function<cl_int(const Devices&, const char* options)>;

Products choose(ProgramState& state, const Devices& devices) {
  for (auto* device : devices) {
    if (state.find(device) == nullptr) throw driver::Error(CL_INVALID_DEVICE, "a device is not the program's");
  }
  Products chosen;
  for (auto& product : state.products) {
    const auto leadsHere = [&](cl_device_id device) { return state.find(device) == &product; };
    if (devices.empty() || std::ranges::any_of(devices, leadsHere)) chosen.push_back(&product);
  }
  return chosen;
}

void startFromSource(const Products& products, const SourceUnit& unit, const std::string& options,
                     cl_program_binary_type type) {
  for (auto* product : products) {
    product->restart(options);
    product->recipe.emplace().units = {unit};
    product->type = type;
  }
}

// Whether the layer's compiler could answer.
bool examineAll(const Products& products) {
  try {
    for (auto* product : products) examine(*product->recipe, product->device);
    return true;
  } catch (const driver::Error& error) {
    for (auto* product : products) product->fail(error.what());
    return false;
  }
}

bool needsLowering(const Product& product) { return product.recipe && product.recipe->needsLowering; }

// The user's options reach the driver as they are, unless it has another name for the language.
cl_int callDriver(const Products& products, const std::string& options, const DriverCall& call) {
  const auto version = languageVersion(splitOptions(options));
  std::map<unsigned, Devices> groups;
  for (const auto* product : products) groups[driverVersion(product->device, version)].push_back(product->device);
  cl_int result = CL_SUCCESS;
  for (const auto& [accepted, devices] : groups) {
    const cl_int status =
        call(devices, (accepted == version ? options : withLanguageVersion(options, accepted)).c_str());
    if (result == CL_SUCCESS) result = status;
  }
  return result;
}

// After the driver has had its turn: drops what it did not make.
void followDriver(const UserProgram& program, const Products& products, cl_int status) {
  const bool unchanged = status == CL_INVALID_OPERATION || status == CL_INVALID_DEVICE || status == CL_INVALID_VALUE;
  if (unchanged) driver::check(status, "The driver");
  for (auto* product : products) {
    const bool made = status == CL_SUCCESS ||
                      driver::info<cl_build_status>(api().clGetProgramBuildInfo, program.handle(), product->device,
                                                    CL_PROGRAM_BUILD_STATUS) == CL_BUILD_SUCCESS;
    if (!made && program.origin() == UserProgram::Origin::Source) product->restart(std::string(product->options));
    if (made && product->type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
      product->build = std::make_shared<const Build>(program.context(), product->device, *product->recipe);
    }
  }
}

void startFromBinary(const Products& products, const std::string& options) {
  for (auto* product : products) {
    if (!product->recipe) throw driver::Error(CL_INVALID_BINARY, "the program has no valid binary for a device");
    product->options = options;
    product->type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    product->build = nullptr;
  }
}

bool isLoweredExecutable(const Product& product) {
  return product.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE && needsLowering(product);
}

void dropUnusedKernels(ProgramState& state) {
  if (std::ranges::any_of(state.products, isLoweredExecutable)) return;
  state.loweredKernels = {};
  state.lowered = nullptr;
}

cl_int compileInLayer(cl_context context, const Products& products) {
  cl_int status = CL_SUCCESS;
  for (auto* product : products) {
    try {
      product->recipe->needsLowering = true;
      product->log = checkUnit(*product->recipe, context, product->device);
      product->byLayer = true;
      product->status = CL_BUILD_SUCCESS;
    } catch (const driver::Error& error) {
      product->fail(error.what());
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

// Gives the text to the driver. A 1.x program has not been examined yet: its headers are saved meanwhile.
cl_int handToDriver(const UserProgram& program, const Products& products, const std::string& options,
                    const DriverCall& call) {
  const auto& recipe = *products.front()->recipe;
  std::future<bool> saving;
  if (program.origin() == UserProgram::Origin::Source && recipe.version() < kVersion20 && recipe.hasIncludes()) {
    saving = std::async(std::launch::async, examineAll, products);
  }
  const cl_int status = callDriver(products, options, call);
  if (saving.valid()) saving.get();
  followDriver(program, products, status);
  return status;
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
  const auto products = choose(state, devices);
  if (program.origin() == UserProgram::Origin::Source) {
    const auto unit = unitOf(program, options);
    startFromSource(products, unit, options, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    if (languageVersion(unit.options) >= kVersion20 && !examineAll(products)) {
      return finish(program, state, CL_BUILD_PROGRAM_FAILURE);
    }
  } else {
    startFromBinary(products, options);
  }

  if (std::ranges::any_of(state.products, isLoweredExecutable)) {
    return finish(program, state, buildLowered(program.context(), state));
  }
  const auto inDriver = [&](const Devices& group, const char* driverOptions) {
    return api().clBuildProgram(program.handle(), group.size(), group.data(), driverOptions, nullptr, nullptr);
  };
  return finish(program, state, handToDriver(program, products, options, inDriver));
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
  const auto products = choose(state, devices);
  startFromSource(products, unit, options, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  if (languageVersion(unit.options) >= kVersion20 && !examineAll(products)) {
    return finish(program, state, CL_COMPILE_PROGRAM_FAILURE);
  }

  if (std::ranges::any_of(products, [](const Product* product) { return needsLowering(*product); })) {
    return finish(program, state, compileInLayer(program.context(), products));
  }
  const auto inDriver = [&](const Devices& group, const char* driverOptions) {
    const bool none = headers.programs.empty();
    return api().clCompileProgram(program.handle(), group.size(), group.data(), driverOptions, headers.programs.size(),
                                  none ? nullptr : headers.programs.data(), none ? nullptr : headers.names.data(),
                                  nullptr, nullptr);
  };
  return finish(program, state, handToDriver(program, products, options, inDriver));
}

}  // namespace reprise::runtime
