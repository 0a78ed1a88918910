#include "executor/generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <string_view>

#include "driver/api.hpp"
#include "executor/device_layout.hpp"
#include "executor/device_sources.hpp"
#include "executor/selection.hpp"

namespace reprise::executor {
namespace {

using namespace device;

// Macros that hold until `undefine`.
class Definitions {
 public:
  explicit Definitions(std::string& source) : source_(source) {}

  void text(std::string_view name, std::string_view value) {
    source_ += fmt::format("#define __RP_{} {}\n", name, value);
    undefinitions_ += fmt::format("#undef __RP_{}\n", name.substr(0, name.find('(')));
  }
  void flag(std::string_view name, bool value) { text(name, value ? "1" : "0"); }
  void count(std::string_view name, std::size_t value) { text(name, fmt::format("{}U", value)); }
  void real(std::string_view name, float value) { text(name, fmt::format("{:e}f", value)); }
  void undefine() { source_ += undefinitions_; }

 private:
  std::string& source_;
  std::string undefinitions_;
};

// What the text of one program follows from.
struct SourcePlan : ExecutorLayout {
  Parts parts;
};

bool mentions(const ExecutorLayout& plan, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(plan.modules, [&](const auto& module) {
    return std::ranges::any_of(names, [&](auto name) { return module->source.find(name) != std::string::npos; });
  });
}

// Pipelines and sequences hide a GPU's latency within one group, which the other forced modes leave aside.
bool hidesLatency(const SourcePlan& plan) {
  return plan.traits.teams != 0 && (plan.mode == Mode::Auto || plan.mode == Mode::Single) && !plan.parts.starter;
}

bool isLight(const SourcePlan& plan, const Entry& entry) {
  return hidesLatency(plan) && !runsInGroups(entry) && !entry.usesRuntime &&
         plan.guessCost(entry) * static_cast<float>(plan.traits.lanes) <= plan.traits.chainNanoseconds;
}

bool hasEvents(const ExecutorLayout& plan) {
  return plan.usesRuntime && mentions(plan, {"__rp_launch_event", "__rp_launch_after", "__rp_create_user_event"});
}

// As many as the registers hold.
std::uint32_t itemsAtOnce(const SourcePlan& plan, const Entry& entry) {
  if (plan.parts.starter || !plan.resident || plan.traits.lanes == 1 || entry.finalStoreBytes == 0) return 1;
  if (entry.loops || entry.usesPrivateMemory || entry.weight > 100) return 1;
  return entry.weight <= 32 ? 8 : 4;
}

// Whether the entry runs much faster in a kernel of its own than in the executor's plain loops.
bool gainsFromVectorising(const ExecutorLayout& plan, const Entry& entry) {
  return plan.traits.vectorisesKernels && !entry.usesRuntime && (entry.loops || entry.weight > 32);
}

std::uint32_t traitsOf(const SourcePlan& plan, const Entry& entry) {
  return (entry.cooperative ? __RP_COOPERATIVE : 0) | (needsDriverLaunch(entry, plan.traits) ? __RP_ISOLATED : 0) |
         (entry.usesGroups ? __RP_USES_GROUPS : 0) | (entry.usesRuntime ? __RP_USES_RUNTIME : 0) |
         (entry.loops ? __RP_LOOPS : 0) | (isLight(plan, entry) ? __RP_LIGHT : 0) |
         (entry.recordsPerItem == Entry::kUnbounded ? __RP_ENQUEUES_IN_LOOP : 0) |
         (gainsFromVectorising(plan, entry) ? __RP_VECTORISES : 0);
}

bool runsInTeams(const ExecutorLayout& plan, const Entry& entry) {
  return plan.poolBytes != 0 && entry.cooperative && !needsDriverLaunch(entry, plan.traits);
}

// "X(0) X(3)", for the numbers below `count` that are wanted.
std::string listOf(std::size_t count, const std::function<bool(std::size_t)>& wanted) {
  std::string list;
  for (std::size_t n = 0; n < count; ++n) {
    if (wanted(n)) list += fmt::format("X({}) ", n);
  }
  return list;
}

std::string entriesWhere(const ExecutorLayout& plan, const std::function<bool(const Entry&)>& wanted) {
  return listOf(plan.entries.size(),
                [&](std::size_t n) { return !isOmitted(*plan.entries[n].entry) && wanted(*plan.entries[n].entry); });
}

// Some drivers take a work-group above the device's limit, but only for a kernel that requires it.
std::string waveAttributes(const ExecutorLayout& plan, const Entry& entry) {
  const auto& sizes = entry.requiredGroupSize;
  const std::uint32_t size = sizes.empty() ? 0 : sizes[0] * sizes[1] * sizes[2];
  return size > plan.traits.largestGroup ? fmt::format("__attribute__((reqd_work_group_size({}, 1, 1)))", size) : "";
}

void defineDevice(Definitions& define, const driver::ExecutionTraits& traits) {
  define.count("LANES", traits.lanes);
  define.flag("SERIAL", traits.lanes == 1);
  define.count("WARP", traits.warp);
  define.count("TEAMS", traits.teams);
  define.count("LARGEST_GROUP", traits.largestGroup);
  define.count("WAVE_GROUPS", std::size_t{traits.computeUnits} * 8);
  define.flag("DRIVER_NON_UNIFORM", traits.nonUniformGroups);
  define.flag("WIDE_ATOMICS", traits.wideAtomics);
  define.flag("FEW_GROUP_SIZES", traits.compilesEachGroupSize);
  define.flag("DRIVER_VECTORISES", traits.vectorisesKernels);
  define.flag("HAS_CLOCK", traits.nanosecondsPerTick > 0);
  define.real("NANOSECONDS_PER_TICK", traits.nanosecondsPerTick);
  define.real("ALONE_NANOSECONDS", traits.aloneNanoseconds);
  define.real("CHAIN_NANOSECONDS", traits.chainNanoseconds);
  define.real("GRID_NANOSECONDS", kGridNanoseconds);
}

// What the program can use. The rest of the executor folds away.
void defineFeatures(Definitions& define, const SourcePlan& plan) {
  std::uint32_t allTraits = 0;
  for (const auto& member : plan.entries) allTraits |= traitsOf(plan, *member.entry);
  define.count("ALL_TRAITS", allTraits);
  define.flag("ANY_PARENTS", plan.usesRuntime);
  define.flag("ANY_LOOPS", plan.anyLoops);
  define.flag("ANY_GROUPS", (allTraits & (__RP_COOPERATIVE | __RP_ISOLATED)) != 0);
  define.flag("ANY_EVENTS", hasEvents(plan));
  define.flag("STARTER", plan.parts.starter);
  // A sequence puts off the ends of its launches, which would falsify times and the peak of memory.
  define.flag("SEQUENCES", hidesLatency(plan) && hasEvents(plan) && !plan.profiles && !plan.observed);
}

void defineProgram(Definitions& define, const SourcePlan& plan) {
  const Parts& parts = plan.parts;
  const bool unbounded = plan.recordsPerItem == Entry::kUnbounded;
  define.count("MODE", static_cast<std::size_t>(plan.mode));
  define.flag("RESIDENT", plan.resident);
  define.flag("DRAINS",
              parts.executor && unbounded && plan.mode != Mode::Waves && (plan.traits.lanes == 1 || plan.resident));
  define.flag("UNBOUNDED", unbounded);
  define.count("RECORDS_PER_ITEM", plan.recordsPerItem);
  define.flag("DETAILED_ERRORS", parts.detailedErrors);
  define.flag("PROFILES", plan.profiles);
  define.flag("OBSERVED", plan.observed);
  define.flag("TIMED", plan.profiles || plan.traceRows != 0);
  define.count("TRACE_ROWS", plan.traceRows);
  define.count("PRINTF_CALLS", plan.keepsPrints ? plan.traits.printfCalls : 0);
  if (plan.keepsPrints) define.text("REPRINT", plan.modules.front()->prefix + "reprint");
  define.count("LOCAL_BYTES", plan.launchLocalBytes());
  define.count("POOL_BYTES", plan.poolBytes);
  define.count("FRAME_BYTES", plan.frameBytes);
  define.count("LARGEST_TEAM", plan.largestTeam);
  define.count("USUAL_GROUP", plan.usualGroup);
  define.count("COMMAND_UNIT", plan.commandUnit);
  define.count("ARGUMENTS_AT", plan.argumentsAt);
  define.count("SLOT_BYTES", plan.slotBytes);
  define.count("ENTRY_COUNT", plan.entries.size());
  define.count("BUFFER_COUNT", plan.bufferCount);
  define.text("BUFFERS(X)", listOf(plan.bufferCount, [](std::size_t) { return true; }));
  define.text("LIGHT_ENTRIES(X)", entriesWhere(plan, [&](const Entry& entry) { return isLight(plan, entry); }));
  for (const bool parent : {false, true}) {
    for (const bool teams : {false, true}) {
      const auto belongs = [&](const Entry& entry) {
        return entry.usesRuntime == parent && (teams ? runsInTeams(plan, entry) : !runsInGroups(entry));
      };
      define.text(fmt::format("{}_{}_ENTRIES(X)", parent ? "PARENT" : "LEAF", teams ? "GROUP" : "ITEM"),
                  entriesWhere(plan, belongs));
    }
  }
}

// One value for each entry, and 0 for the executor's own two.
std::string tableOf(const ExecutorLayout& plan, std::string_view name,
                    const std::function<std::uint32_t(const Entry&)>& value) {
  std::string values;
  for (const auto& member : plan.entries) values += fmt::format("{}, ", value(*member.entry));
  return fmt::format("static constant uint {}[] = {{{}0, 0}};\n", name, values);
}

void appendEntry(std::string& source, const SourcePlan& plan, std::size_t number, const DeviceSources::Form& form) {
  const auto& member = plan.entries[number];
  const auto& entry = *member.entry;
  if (isOmitted(entry)) return;
  std::string parameters;
  std::string arguments;
  for (const auto slot : entry.opaqueSlots) {
    parameters += fmt::format(", {} __rp_opaque_{}", member.module->opaqueTypes.at(slot), slot);
    arguments += fmt::format(", __rp_opaque_{}", slot);
  }
  Definitions define(source);
  define.text("OF_ENTRY(name)", fmt::format("name##_{}", number));
  define.count("TRAITS", traitsOf(plan, entry));
  define.text("OF_MODULE(name)", fmt::format("{}##name##_{}", member.module->prefix, member.index));
  define.text("ARGUMENTS", "__RP_OF_MODULE(arguments)");
  define.text("CALL(c, a)", fmt::format("{}entry_{}(c, a{})", member.module->prefix, member.index, arguments));
  define.text("OPAQUE_PARAMETERS", parameters);
  define.flag("ENTRY_IN_GROUPS", runsInGroups(entry));
  define.flag("ENTRY_IN_TEAMS", runsInTeams(plan, entry));
  define.text("WAVE_ATTRIBUTES", waveAttributes(plan, entry));
  define.flag("ENTRY_VECTORISES", gainsFromVectorising(plan, entry));
  define.flag("ENTRY_LIGHT", isLight(plan, entry));
  define.count("ITEMS_AT_ONCE", itemsAtOnce(plan, entry));
  define.text("STORED", entry.finalStoreBytes == 8 ? "ulong" : "uint");
  // Work-items are independent, unless they share the loop's private memory or its producer.
  define.flag("ENTRY_INDEPENDENT", !entry.usesPrivateMemory && !entry.usesRuntime && !entry.usesPrintf &&
                                       (entry.cooperative || !entry.loops));
  define.text("REGIONS(X)", listOf(entry.regions, [](std::size_t) { return true; }));
  source += deviceSources().entry + form.entry;
  define.undefine();
}

}  // namespace

std::string generateSource(const Modules& modules, const driver::ExecutionTraits& traits, Parts parts) {
  if ((parts.executor || parts.form != nullptr) && !traits.obstacle.empty()) {
    throw driver::Error(
        CL_BUILD_PROGRAM_FAILURE,
        "error: this device cannot have device-side enqueue, non-uniform work-groups or fused launches: " +
            traits.obstacle);
  }
  const SourcePlan plan{{modules, traits}, parts};
  const auto& sources = deviceSources();
  std::string source;
  Definitions define(source);
  defineDevice(define, traits);
  defineFeatures(define, plan);
  defineProgram(define, plan);
  source += tableOf(plan, "__rp_traits", [&](const Entry& entry) { return traitsOf(plan, entry); });
  source += tableOf(plan, "__rp_argument_bytes", [](const Entry& entry) { return entry.argumentBytes; });
  source += sources.interface + traits.primitives + sources.context;
  if (parts.executor || mentions(plan, {"__rp_launch", "_event", "__rp_get_kernel_", "__rp_keep_print"})) {
    source += sources.deviceCalls;
  }
  for (const auto& module : modules) {
    source += module->source + "\n";
    if (parts.userKernels) source += module->kernelSource + "\n";
  }
  if (!parts.executor && parts.form == nullptr) return source;

  const auto& form = parts.executor ? sources.executor : *parts.form;
  source += sources.entrySupport;
  if (parts.executor) source += sources.stepSupport;
  for (std::size_t number = 0; number < plan.entries.size(); ++number) appendEntry(source, plan, number, form);
  return source + form.kernel;
}

}  // namespace reprise::executor
