#include "runtime/programs/translation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "driver/capabilities.hpp"
#include "driver/info.hpp"
#include "runtime/features.hpp"
#include "runtime/programs/compiler_process.hpp"
#include "runtime/programs/device_macros.hpp"
#include "support/text.hpp"

namespace reprise::runtime {
namespace {

using driver::deviceInfo;

unsigned macroForm(cl_version version) { return (CL_VERSION_MAJOR(version) * 100) + (CL_VERSION_MINOR(version) * 10); }

NativeFeatures nativeFeatures(const driver::Capabilities& device) {
  const auto has = [&](bool driver::Features::* feature) {
    return device.features.*feature || device.quirks.unadvertised.*feature;
  };
  using driver::Features;
  return {
      .genericPointers = has(&Features::genericPointers),
      // A non-uniform launch runs in the executor, which cannot reach the driver's variables.
      .programScopeVariables = has(&Features::programScopeVariables) && has(&Features::nonUniformGroups),
      .atomics = has(&Features::deviceAtomics),
      .workGroupFunctions = has(&Features::workGroupFunctions),
      .pipes = has(&Features::pipes),
      .flatAddresses = device.isCpu,
  };
}

CompileTarget targetFor(cl_device_id device, unsigned version) {
  const auto& capabilities = driver::capabilities(device);
  CompileTarget target;
  target.addressBits = deviceInfo<cl_uint>(device, CL_DEVICE_ADDRESS_BITS);
  target.instructionSet = capabilities.quirks.instructionSet;
  target.native = nativeFeatures(capabilities);
  target.outputVersion = std::clamp(driverVersion(device, version), kVersion12, kVersion30);
  target.maxGroupItems = deviceInfo<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  for (const auto& extension : capabilities.extensions) target.extensions.emplace_back(extension.name);
  for (const auto& feature : languageFeatures(capabilities)) target.features.emplace_back(feature.name);

  auto& macros = target.macros;
  macros.push_back(fmt::format("__OPENCL_VERSION__={}", macroForm(capabilities.version)));
  if (deviceInfo<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) != 0) macros.emplace_back("__IMAGE_SUPPORT__=1");
  if (deviceInfo<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) != 0) macros.emplace_back("__ENDIAN_LITTLE__=1");
  if (version >= kVersion20) {
    macros.push_back(fmt::format("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE={}", maxVariableBytes(device)));
  }
  return target;
}

CompileResult compile(const Recipe& recipe, cl_device_id device, CompileGoal goal, const Options& macros) {
  CompileRequest request;
  request.units = recipe.units;
  for (auto& unit : request.units) {
    const auto version = std::min(languageVersion(unit.options), kVersion30);
    std::erase_if(unit.options, [](const std::string& option) { return option.starts_with("-cl-std="); });
    unit.options.insert(unit.options.begin(), macros.begin(), macros.end());
    unit.options.insert(unit.options.begin(), languageOption(version));
  }
  request.savedFiles = recipe.savedFiles;
  request.prefix = fmt::format("__rp{:016x}_", recipe.identity(device));
  request.target = targetFor(device, recipe.version());
  request.goal = goal;
  return runCompiler(request);
}

// A header may test macros, and a macro may choose headers.
CompileResult compileAsTheDriverWould(Recipe& recipe, cl_context context, cl_device_id device, CompileGoal goal) {
  for (;;) {
    auto result =
        compile(recipe, device, goal, deviceMacros(recipe, context, device, generatedOptions(recipe, device)));
    if (recipe.save(result.includedFiles)) continue;
    if (!result.success) throw driver::Error(CL_BUILD_PROGRAM_FAILURE, result.log);
    return result;
  }
}

// Whether the driver's preprocessor could take another branch than the one that the layer's device queries promise.
bool testsChangedMacros(const Recipe& recipe, cl_device_id device) {
  if (driverVersion(device, recipe.version()) != recipe.version()) {
    return recipe.mentions("__OPENCL_C_VERSION__") || recipe.mentions("__opencl_c_");
  }
  const auto& capabilities = driver::capabilities(device);
  return std::ranges::any_of(languageFeatures(capabilities), [&](const cl_name_version& feature) {
    return !capabilities.hasLanguageFeature(feature.name) && recipe.mentions(feature.name);
  });
}

// Whatever branch its preprocessor takes, a driver must never meet a device enqueue.
bool mustBeLowered(const Recipe& recipe, cl_device_id device) {
  return recipe.mentions("enqueue_kernel") || recipe.mentions("enqueue_marker") || testsChangedMacros(recipe, device);
}

}  // namespace

unsigned driverVersion(cl_device_id device, unsigned version) {
  if (version < kVersion20) return version;
  const auto& capabilities = driver::capabilities(device);
  if (capabilities.quirks.bestLanguageVersion != 0) return capabilities.quirks.bestLanguageVersion;
  const auto& known = capabilities.languageVersions;
  if (std::ranges::count(known, version, macroForm) != 0) return version;
  // The driver refuses a later version than it has heard of.
  return version > kVersion30 ? version : std::min(macroForm(known.back()), kVersion30);
}

std::string generatedOptions(const Recipe& recipe, cl_device_id device) {
  // Nearly all maths options permit something, so linked units get those that all of them have.
  auto options = codeGenerationOptions(recipe.units.front().options);
  for (const auto& unit : recipe.units) {
    std::erase_if(options, [&](const std::string& option) { return !hasOption(unit.options, option); });
  }
  constexpr std::string_view kExact = "-cl-fp32-correctly-rounded-divide-sqrt";
  if (recipe.anyUnitHas(kExact) && !hasOption(options, kExact)) options.emplace_back(kExact);
  options.push_back(languageOption(std::clamp(driverVersion(device, recipe.version()), kVersion12, kVersion30)));
  options.emplace_back("-w");
  return joinOptions(options);
}

void examine(Recipe& recipe, cl_device_id device) {
  if (recipe.version() == kOtherLanguage) return;
  if (recipe.version() < kVersion20) {
    try {
      recipe.save(compile(recipe, device, CompileGoal::Check, {}).includedFiles);
    } catch (const driver::Error&) {
      return;  // Only fusion needs the files, and it will say why it cannot have them.
    }
    return;
  }
  recipe.needsLowering = mustBeLowered(recipe, device);
  if (recipe.needsLowering) return;
  const auto result = compile(recipe, device, CompileGoal::Check, {});
  recipe.save(result.includedFiles);
  recipe.needsLowering = result.needsLowering || mustBeLowered(recipe, device);
}

std::string checkUnit(Recipe& recipe, cl_context context, cl_device_id device) {
  return compileAsTheDriverWould(recipe, context, device, CompileGoal::Check).log;
}

Lowering lower(Recipe& recipe, cl_context context, cl_device_id device) {
  if (recipe.version() == kOtherLanguage) {
    throw driver::Error(CL_BUILD_PROGRAM_FAILURE, "error: Reprise's compiler reads no other language than OpenCL C");
  }
  auto result = compileAsTheDriverWould(recipe, context, device, CompileGoal::Lower);
  return {std::make_shared<const Module>(std::move(result.module)), std::move(result.log)};
}

}  // namespace reprise::runtime
