#include "runtime/loops/fusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

#include "driver/calls.hpp"
#include "module/kernels.hpp"
#include "runtime/loops/preparation.hpp"
#include "runtime/program.hpp"
#include "support/immortal.hpp"
#include "support/log.hpp"

namespace reprise::runtime {
namespace {

struct Fusions {
  std::mutex mutex;
  std::vector<std::weak_ptr<const Fusion>> known;
};

// The order decides the generated source, and so must be the same in every process.
Routines inFixedOrder(Routines routines) {
  std::ranges::sort(routines, {}, [](const auto& routine) {
    return std::tuple(routine->build() ? routine->build()->identity() : 0, routine->name(), routine.get());
  });
  routines.erase(std::unique(routines.begin(), routines.end()), routines.end());
  return routines;
}

std::string obstacleTo(const Routine& routine) {
  if (!routine.build()) return "its program is not from source, nor from a binary that Reprise saved";
  std::shared_ptr<const Module> module;
  try {
    module = routine.build()->module();
  } catch (const driver::Error& error) {
    return fmt::format("Reprise's compiler cannot take its program: {}", error.what());
  }
  const auto* entry = findKernel(*module, routine.name());
  if (entry == nullptr) return "Reprise's compiler did not find it in its program";
  if (std::ranges::any_of(module->entries, &Entry::usesRuntime)) return "its program uses device-side enqueue";
  if (module->variableBytes != 0) return "its program has program-scope variables";
  if (!entry->isolation.empty()) return "it needs a launch of its own (" + entry->isolation + ")";
  if (executor::needsDriverLaunch(*entry, driver::executionTraits(routine.device()))) {
    return "its barriers need a launch of its own on this device";
  }
  if (entry->usesPrintf) return "it calls printf, whose buffer is emptied after each launch";
  return "";
}

}  // namespace

std::shared_ptr<const Fusion> Fusion::of(const Routines& routines) {
  auto& fusions = immortal<Fusions>();
  std::unique_lock lock(fusions.mutex);
  std::erase_if(fusions.known, [](const auto& known) { return known.expired(); });
  for (const auto& weak : fusions.known) {
    if (auto known = weak.lock(); known && known->covers(routines)) return known;
  }
  lock.unlock();
  const auto ordered = inFixedOrder(routines);
  prepareElsewhere(ordered);
  auto fusion = std::make_shared<const Fusion>(ordered);
  lock.lock();
  fusions.known.push_back(fusion);
  return fusion;
}

bool Fusion::covers(const Routines& routines) const {
  const auto has = [&](const auto& routine) { return find(routine.get()) != nullptr; };
  // A kernel that was left out for the company that it was in may fuse in another.
  const auto fuses = [&](const auto& routine) { return find(routine.get())->entry.has_value(); };
  return std::ranges::all_of(routines, has) &&
         (routines.size() >= members_.size() || std::ranges::all_of(routines, fuses));
}

Fusion::Fusion(const Routines& routines) {
  for (const auto& routine : routines) members_.push_back({routine, std::nullopt, false, obstacleTo(*routine)});
  leaveOutClashingOptions();
  try {
    compile();
  } catch (const driver::Error& error) {
    executable_.reset();
    log(LogLevel::Debug, error.what());
    for (auto& member : members_) {
      if (member.entry) member.obstacle = "the driver does not build the fused kernel; REPRISE_LOG=debug shows why";
      member.entry.reset();
    }
  }
}

void Fusion::leaveOutClashingOptions() {
  std::map<std::string, int> votes;
  for (const auto& member : members_) {
    if (member.obstacle.empty()) ++votes[member.routine->build()->driverOptions()];
  }
  if (votes.empty()) return;
  options_ = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  for (auto& member : members_) {
    if (!member.obstacle.empty()) continue;
    if (const auto own = member.routine->build()->driverOptions(); own != options_) {
      member.obstacle = fmt::format("its build options ({}) clash with those of the others ({})", own, options_);
    }
  }
}

// A program's other kernels would cost compile time and registers, so each module is given only the wanted entries.
executor::Modules Fusion::selectEntries() {
  executor::Modules modules;
  std::shared_ptr<Module> selection;
  std::uint32_t count = 0;
  for (auto& member : members_) {
    if (!member.obstacle.empty()) continue;
    const auto whole = member.routine->build()->module();
    if (const auto prefix = whole->prefix + "fused_"; !selection || selection->prefix != prefix) {
      modules.push_back(selection = std::make_shared<Module>(*whole));
      selection->prefix = prefix;
      selection->entries.clear();
    }
    const auto* entry = findKernel(*whole, member.routine->name());
    for (const char* part : {"arguments", "entry", "common", "stretch"}) {
      selection->source += fmt::format("\n#define {0}{1}_{2} {3}{1}_{4}\n", selection->prefix, part,
                                       selection->entries.size(), whole->prefix, entry - whole->entries.data());
    }
    selection->entries.push_back(*entry);
    member.entry = count++;
    member.seesGroups = (entry->usesGroups || entry->cooperative) && entry->requiredGroupSize.empty();
  }
  return modules;
}

void Fusion::compile() {
  const auto modules = selectEntries();
  if (modules.empty()) return;
  executable_ = buildExecutable(context(), device(), modules, options_);
  executable_->warmUp(driver::createQueue(context(), device()).get());
}

driver::Program Fusion::build(const std::string& source) const {
  return buildGenerated(context(), device(), source, options_);
}

std::string Fusion::whyNot(const LaunchView& launch) const {
  const auto* member = find(launch.routine);
  if (member == nullptr) return "it is not one of the fused kernels";
  if (!member->obstacle.empty() || entryFor(launch)) return member->obstacle;
  return "it depends on the local size, which the launch leaves to the driver";
}

}  // namespace reprise::runtime
