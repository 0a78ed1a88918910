#include <algorithm>

#include "executor/selection.hpp"
#include "module/kernels.hpp"
#include "runtime/features.hpp"
#include "runtime/programs/build.hpp"
#include "runtime/programs/translation.hpp"

namespace reprise::runtime {
namespace {

// Makes the value at the first call, and repeats its failure at later ones.
template <class Slot, class Make>
auto once(Slot& slot, Make make) {
  const std::lock_guard lock(slot.mutex);
  if (slot.failure) std::rethrow_exception(slot.failure);
  try {
    if (!slot.value) slot.value = make();
  } catch (const driver::Error& error) {
    if (error.code() == CL_BUILD_PROGRAM_FAILURE) slot.failure = std::current_exception();
    throw;
  }
  return slot.value;
}

void refuseUnless(bool condition, const char* reason) {
  if (!condition) throw driver::Error(CL_BUILD_PROGRAM_FAILURE, reason);
}

// Lowers a program that the driver has already built. It refuses one whose results could then differ.
std::shared_ptr<const Module> lowerLate(ProgramSource programSource, cl_context context, cl_device_id device) {
  const auto maths = codeGenerationOptions(programSource.units.front().options);
  const auto agrees = [&](const SourceUnit& unit) { return codeGenerationOptions(unit.options) == maths; };
  refuseUnless(
      std::ranges::all_of(programSource.units, agrees) && codeGenerationOptions(programSource.linkOptions).empty(),
      "the program was compiled and linked with different maths options");
  const auto saved = programSource.savedFiles.size();
  auto module = lowerForFusion(programSource, context, device).module;
  refuseUnless(programSource.savedFiles.size() == saved,
               "the program includes a file that may have changed since its build");
  refuseUnless(module->variableBytes == 0, "the driver holds the program's program-scope variables");
  return module;
}

}  // namespace

Build::Build(cl_context context, cl_device_id device, ProgramSource programSource, Lowered lowered)
    : context_(driver::Context::retain(context)),
      device_(device),
      programSource_(std::move(programSource)),
      identity_(programSource_.identity(device)),
      lowered_(std::move(lowered)) {
  module_.value = lowered_.module;
}

bool Build::allowsNonUniformGroups() const {
  if (!advertisedFeatures(driver::capabilities(device_)).nonUniformGroups) return false;
  return std::ranges::all_of(programSource_.units, [](const SourceUnit& unit) {
    return languageVersion(unit.options) >= kVersion20 && !hasOption(unit.options, "-cl-uniform-work-group-size");
  });
}

std::shared_ptr<const Module> Build::module() const {
  return once(module_, [&] { return lowerLate(programSource_, context_.get(), device_); });
}

std::string Build::driverOptions() const { return generatedOptions(programSource_, device_); }

std::shared_ptr<const executor::Executable> Build::executable(std::vector<std::string> kernels) const {
  const auto whole = module();
  if (kernels.empty()) kernels = kernelNamesOf(*whole);
  const auto isBuilt = [&](const std::string& name) {
    return lowered_.executable->layout().kernelEntry(name).has_value();
  };
  if (lowered_.executable && std::ranges::all_of(kernels, isBuilt)) return lowered_.executable;
  std::ranges::sort(kernels);
  std::unique_lock lock(mutex_);
  auto& slot = executables_[kernels];
  lock.unlock();
  return once(slot, [&] {
    return buildExecutable(context_.get(), device_, {executor::selectKernels(*whole, kernels)}, driverOptions(),
                           programSource_.anyUnitHas("-g"));
  });
}

}  // namespace reprise::runtime
