#include "runtime/programs/translation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "driver/behaviour.hpp"
#include "driver/capabilities.hpp"
#include "driver/compiler_traits.hpp"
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
      .flatAddresses = driver::behaviour(device).flatAddresses,
      .allDevicesScope = device.hasLanguageFeature("__opencl_c_atomic_scope_all_devices"),
  };
}

CompileTarget targetFor(cl_device_id device, unsigned version, Language language) {
  const auto& capabilities = driver::capabilities(device);
  CompileTarget target;
  target.addressBits = deviceInfo<cl_uint>(device, CL_DEVICE_ADDRESS_BITS);
  target.triple = capabilities.quirks.triple;
  target.native = nativeFeatures(capabilities);
  target.outputVersion = std::clamp(driverVersion(device, version), kVersion12, kVersion30);
  target.maxGroupItems = deviceInfo<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  for (const auto& extension : capabilities.extensions) target.extensions.emplace_back(extension.name);
  for (const auto& feature :
       language == Language::Layer ? languageFeatures(capabilities) : capabilities.languageFeatures) {
    target.features.emplace_back(feature.name);
  }
  target.includeOrder = driver::compilerTraits(device).includeOrder;
  // The module is built as 1.2, even if the driver chose a later version for the user's text.
  if (target.outputVersion < kVersion20) target.native.atomics = target.native.genericPointers = false;

  auto& macros = target.macros;
  macros.push_back(fmt::format("__OPENCL_VERSION__={}", macroForm(capabilities.version)));
  if (deviceInfo<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) != 0) macros.emplace_back("__IMAGE_SUPPORT__=1");
  if (deviceInfo<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) != 0) macros.emplace_back("__ENDIAN_LITTLE__=1");
  if (version >= kVersion20) {
    macros.push_back(fmt::format("CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE={}", maxVariableBytes(device)));
  }
  return target;
}

// The version in which a unit is read. With no -cl-std, some drivers choose a later one than 1.2.
unsigned unitVersion(const SourceUnit& unit, cl_device_id device, Language language, const Options& macros) {
  const auto asked = languageVersion(unit.options);
  if (language == Language::Layer) return asked;
  for (const unsigned chosen : {kVersion20, kVersion30}) {
    if (!namesLanguageVersion(unit.options) && hasOption(macros, fmt::format("-D__OPENCL_C_VERSION__={}", chosen))) {
      return chosen;
    }
  }
  return driverVersion(device, asked);
}

// The options that the driver's preprocessor gets for this unit, but for -D, -U and -I.
std::string driverOptions(const SourceUnit& unit, cl_device_id device) {
  auto options = codeGenerationOptions(unit.options);
  if (namesLanguageVersion(unit.options)) {
    options.push_back(languageOption(driverVersion(device, languageVersion(unit.options))));
  }
  return joinOptions(options);
}

// With no context, the driver is not asked for its macros.
CompileResult compile(const ProgramSource& programSource, cl_context context, cl_device_id device, CompileGoal goal,
                      Language language) {
  CompileRequest request;
  request.units = programSource.units;
  for (auto& unit : request.units) {
    const auto options =
        language == Language::Layer ? generatedOptions(programSource, device) : driverOptions(unit, device);
    const auto macros =
        context == nullptr ? Options() : deviceMacros(programSource, language, context, device, options);
    const auto version = std::min(unitVersion(unit, device, language, macros), kVersion30);
    std::erase_if(unit.options, [](const std::string& option) { return option.starts_with("-cl-std="); });
    unit.options.insert(unit.options.begin(), macros.begin(), macros.end());
    unit.options.insert(unit.options.begin(), languageOption(version));
  }
  request.savedFiles = programSource.savedFiles;
  request.prefix = fmt::format("__rp{:016x}_", programSource.identity(device));
  request.target = targetFor(device, programSource.version(), language);
  request.goal = goal;
  return runCompiler(request);
}

// Repeats until no new header appears, since a header may test macros and a macro may choose headers.
CompileResult compileWithDriverMacros(ProgramSource& programSource, cl_context context, cl_device_id device,
                                      CompileGoal goal, Language language) {
  if (programSource.version() == kOtherLanguage) {
    throw driver::Error(CL_BUILD_PROGRAM_FAILURE, "error: Reprise's compiler reads no other language than OpenCL C");
  }
  for (;;) {
    auto result = compile(programSource, context, device, goal, language);
    if (programSource.save(result.includedFiles)) continue;
    if (!result.success) throw driver::Error(CL_BUILD_PROGRAM_FAILURE, result.log);
    return result;
  }
}

Lowering loweringOf(CompileResult result) {
  return {std::make_shared<const Module>(std::move(result.module)), std::move(result.log)};
}

// Whether the driver's preprocessor could take another branch than the one that the layer's device queries promise.
bool testsChangedMacros(const ProgramSource& programSource, cl_device_id device) {
  if (driverVersion(device, programSource.version()) != programSource.version()) {
    return programSource.mentions("__OPENCL_C_VERSION__") || programSource.mentions("__opencl_c_");
  }
  const auto& capabilities = driver::capabilities(device);
  return std::ranges::any_of(languageFeatures(capabilities), [&](const cl_name_version& feature) {
    return !capabilities.hasLanguageFeature(feature.name) && programSource.mentions(feature.name);
  });
}

// Whatever branch its preprocessor takes, a driver must never meet a device enqueue.
bool mustBeLowered(const ProgramSource& programSource, cl_device_id device) {
  return programSource.mentions("enqueue_kernel") || programSource.mentions("enqueue_marker") ||
         testsChangedMacros(programSource, device);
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

std::string generatedOptions(const ProgramSource& programSource, cl_device_id device) {
  // Nearly all maths options permit something, so linked units get those that all of them have.
  auto options = codeGenerationOptions(programSource.units.front().options);
  for (const auto& unit : programSource.units) {
    std::erase_if(options, [&](const std::string& option) { return !hasOption(unit.options, option); });
  }
  constexpr std::string_view kExact = "-cl-fp32-correctly-rounded-divide-sqrt";
  if (programSource.anyUnitHas(kExact) && !hasOption(options, kExact)) options.emplace_back(kExact);
  options.push_back(languageOption(std::clamp(driverVersion(device, programSource.version()), kVersion12, kVersion30)));
  options.emplace_back("-w");
  return joinOptions(options);
}

void examine(ProgramSource& programSource, cl_device_id device) {
  if (programSource.version() == kOtherLanguage) return;
  if (programSource.version() < kVersion20) {
    try {
      programSource.save(compile(programSource, nullptr, device, CompileGoal::Check, Language::Driver).includedFiles);
    } catch (const driver::Error&) {
      return;  // Only fusion needs the files, and it will say why it cannot have them.
    }
    return;
  }
  programSource.needsLowering = mustBeLowered(programSource, device);
  if (programSource.needsLowering) return;
  const auto result = compile(programSource, nullptr, device, CompileGoal::Check, Language::Layer);
  programSource.save(result.includedFiles);
  programSource.needsLowering = result.needsLowering || mustBeLowered(programSource, device);
}

std::string checkUnit(ProgramSource& programSource, cl_context context, cl_device_id device) {
  return compileWithDriverMacros(programSource, context, device, CompileGoal::Check, Language::Layer).log;
}

Lowering lower(ProgramSource& programSource, cl_context context, cl_device_id device) {
  return loweringOf(compileWithDriverMacros(programSource, context, device, CompileGoal::Lower, Language::Layer));
}

Lowering lowerForFusion(ProgramSource& programSource, cl_context context, cl_device_id device) {
  auto result = compileWithDriverMacros(programSource, context, device, CompileGoal::Lower, Language::Driver);
  if (!result.unlikeDriver.empty()) throw driver::Error(CL_BUILD_PROGRAM_FAILURE, result.unlikeDriver);
  driver::require(std::ranges::none_of(result.module.entries, &Entry::usesRuntime), CL_BUILD_PROGRAM_FAILURE,
                  "the program uses the driver's own device enqueue");
  return loweringOf(std::move(result));
}

bool driverMayBuild(ProgramSource programSource, cl_context context, cl_device_id device) {
  if (driver::capabilities(device).features.deviceEnqueue) return true;
  programSource.needsLowering = true;  // The application is waiting, so a macro probe is built in its process.
  try {
    return !compileWithDriverMacros(programSource, context, device, CompileGoal::Check, Language::Driver).needsLowering;
  } catch (const driver::Error&) {
    return false;
  }
}

std::string whyBitsMayChange(const ProgramSource& programSource, const Entry& entry, cl_device_id device) {
  using driver::StableRounding;
  const auto stable = driver::compilerTraits(device).stableRounding;
  if (!entry.computesFloats || stable == StableRounding::Always) return "";
  for (const char* option : {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-cl-no-signed-zeros"}) {
    if (programSource.anyUnitHas(option) || hasOption(programSource.linkOptions, option)) {
      return fmt::format("{} lets this driver rewrite the arithmetic of {} differently", option, entry.name);
    }
  }
  if (programSource.mentions("reassociate")) {
    return fmt::format("a pragma may let this driver reorder the arithmetic of {} differently", entry.name);
  }
  if (stable == StableRounding::StrictMaths) return "";
  if (!entry.inexactFunction.empty()) {
    return fmt::format("{} calls {}, which this driver may round differently", entry.name, entry.inexactFunction);
  }
  if (!entry.computesFloatsInLoop) return "";
  return fmt::format("{} has floating-point arithmetic in a loop, which this driver may reorder", entry.name);
}

}  // namespace reprise::runtime
