#include "plan/fusing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "driver/capabilities.hpp"
#include "module/kernels.hpp"
#include "runtime/programs/build.hpp"
#include "runtime/programs/translation.hpp"
#include "runtime/threads.hpp"

namespace reprise::plan {
namespace {

using backend::Fusion;
using runtime::KernelFunction;

constexpr const char* kWordKernels =
#include "embedded/word_kernels.cl.inc"
    ;

bool hasState(const Module& module) {
  return module.variableBytes != 0 || std::ranges::any_of(module.entries, &Entry::usesRuntime);
}

std::string obstacleTo(const KernelFunction& function) {
  const auto& build = function.build();
  if (!build) return "its program is not from source, nor from a binary that Reprise saved";
  std::shared_ptr<const Module> module;
  try {
    module = build->module();
  } catch (const driver::Error& error) {
    return fmt::format("Reprise's compiler cannot take its program: {}", error.what());
  }
  const auto* entry = findKernel(*module, function.name());
  if (entry == nullptr) return "Reprise's compiler did not find it in its program";
  if (module->variableBytes != 0) return "its program has program-scope variables";
  if (hasState(*module)) return "its program uses device-side enqueue";
  if (!entry->isolation.empty()) return "it needs a launch of its own (" + entry->isolation + ")";
  if (executor::needsDriverLaunch(*entry, driver::executionTraits(function.device()))) {
    return "its barriers need a launch of its own on this device";
  }
  if (entry->usesPrintf) return "it calls printf, whose buffer is emptied after each launch";
  if (settings().math == Strictness::Relaxed) return "";
  const auto rounding = runtime::whyBitsMayChange(build->programSource(), *entry, function.device());
  return rounding.empty() ? "" : rounding + "; REPRISE_MATH=relaxed accepts that";
}

struct Candidate {
  Fusion::Member member;
  std::shared_ptr<const runtime::Build> build;
};

// The options that some kernels lack, and that the others can do without.
runtime::Options optionsToDrop(const std::vector<Candidate>& candidates, cl_device_id device) {
  // Each of these only permits something, so a kernel is within its contract without it.
  constexpr const char* kPermissions =
      "-cl-denorms-are-zero -cl-fast-relaxed-math -cl-finite-math-only -cl-mad-enable -cl-no-signed-zeros "
      "-cl-unsafe-math-optimizations";
  auto permissions = runtime::splitOptions(
      settings().math == Strictness::Relaxed ? kPermissions : driver::capabilities(device).quirks.optionsWithoutEffect);
  std::erase_if(permissions, [&](const std::string& option) {
    return std::ranges::all_of(candidates, [&](const Candidate& it) {
      return !it.member.obstacle.empty() ||
             runtime::hasOption(runtime::splitOptions(it.build->driverOptions()), option);
    });
  });
  return permissions;
}

// Returns the options that most have.
std::string leaveOutClashingOptions(std::vector<Candidate>& candidates, cl_device_id device) {
  const auto dropped = optionsToDrop(candidates, device);
  const auto optionsOf = [&](const runtime::Build& build) {
    auto options = runtime::splitOptions(build.driverOptions());
    std::erase_if(options, [&](const std::string& option) { return runtime::hasOption(dropped, option); });
    return runtime::joinOptions(options);
  };
  std::map<std::string, int> votes;
  for (const auto& [member, build] : candidates) {
    if (member.obstacle.empty()) ++votes[optionsOf(*build)];
  }
  if (votes.empty()) return "";
  auto options = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  for (auto& [member, build] : candidates) {
    if (!member.obstacle.empty() || optionsOf(*build) == options) continue;
    member.obstacle =
        fmt::format("its build options ({}) clash with those of the others ({})", optionsOf(*build), options);
  }
  return options;
}

void addWordKernels(std::vector<Candidate>& candidates, const KernelFunction& other, const std::string& options) {
  runtime::ProgramSource programSource;
  auto& unit = programSource.units.emplace_back();
  unit.source = {"word_kernels.cl", kWordKernels};
  unit.options = runtime::splitOptions(options);
  const auto build = std::make_shared<const runtime::Build>(other.context(), other.device(), std::move(programSource));
  candidates.push_back({{graph::kCopyFunction, "copy_words", 0, false, ""}, build});
  candidates.push_back({{graph::kFillFunction, "fill_words", 0, false, ""}, build});
}

// A program's other kernels would cost compile time and registers, so each module is given only the wanted entries.
executor::Modules selectEntries(std::vector<Candidate>& candidates) {
  executor::Modules modules;
  std::shared_ptr<Module> selection;
  std::uint32_t count = 0;
  for (auto& [member, build] : candidates) {
    if (!member.obstacle.empty()) continue;
    const auto whole = build->module();
    if (const auto prefix = whole->prefix + "fused_"; !selection || selection->prefix != prefix) {
      modules.push_back(selection = std::make_shared<Module>(*whole));
      selection->prefix = prefix;
      selection->kernelSource.clear();
      selection->entries.clear();
    }
    const auto* entry = findKernel(*whole, member.name);
    for (const char* part : {"arguments", "entry", "common", "region", "element", "elements"}) {
      selection->source += fmt::format("\n#define {0}{1}_{2} {3}{1}_{4}\n", selection->prefix, part,
                                       selection->entries.size(), whole->prefix, entry - whole->entries.data());
    }
    selection->entries.push_back(*entry);
    member.entry = count++;
    member.seesGroups = (entry->usesGroups || entry->cooperative) && entry->requiredGroupSize.empty();
  }
  return modules;
}

}  // namespace

std::shared_ptr<const Fusion> fuse(const Functions& functions) {
  std::vector<Candidate> candidates;
  for (const auto& function : functions) {
    runtime::OutsideDriver().begin();  // Exit waits for one program at most.
    candidates.push_back({{function->id(), function->name(), 0, false, obstacleTo(*function)}, function->build()});
  }
  // A program's kernels stand together, in an order that is the same in every process.
  std::ranges::sort(candidates, {}, [](const Candidate& it) {
    return std::pair(it.build ? it.build->identity() : 0, it.member.function);
  });

  auto fusion = std::make_shared<Fusion>();
  fusion->options = leaveOutClashingOptions(candidates, functions.front()->device());
  if (!fusion->options.empty()) addWordKernels(candidates, *functions.front(), fusion->options);
  fusion->modules = selectEntries(candidates);
  for (auto& candidate : candidates) fusion->members.push_back(std::move(candidate.member));
  std::ranges::sort(fusion->members, {}, &Fusion::Member::function);
  return fusion;
}

std::shared_ptr<const backend::Interpreter> interpreterOfOwnProgram(const Functions& functions) {
  const auto& build = functions.front()->build();
  if (!build || build->lowered() == nullptr || !hasState(*build->lowered())) return nullptr;
  std::vector<Fusion::Member> kernels;
  std::vector<std::string> names;
  for (const auto& function : functions) {
    if (function->build() != build) return nullptr;
    const auto* entry = findKernel(*build->lowered(), function->name());
    const bool mustBeAlone = entry->usesPrintf || !entry->isolation.empty();
    kernels.push_back({function->id(), function->name(), 0, false, mustBeAlone ? "it needs a launch of its own" : ""});
    names.push_back(function->name());
  }
  return std::make_shared<const backend::Interpreter>(build->executable(names), std::move(kernels));
}

}  // namespace reprise::plan
