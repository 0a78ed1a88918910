// Fills in each kernel's accesses.
#include "compiler/accesses/trace.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

// For the reads, or the writes, through one parameter. Beyond either limit they may be anywhere.
constexpr std::size_t kMostFormulas = 32;
constexpr std::size_t kMostTerms = 1024;

// What rules a summary out before the kernel's body is read.
std::string obstacleToSummary(const Entry& entry, const CompileTarget& target) {
  if (target.addressBits != 64) return "the device has 32-bit addresses";
  if (entry.usesRuntime) return "it enqueues or uses events";
  if (entry.usesPrintf) return "it calls printf";
  for (const Parameter& parameter : entry.parameters) {
    if (parameter.pipeAccess != PipeAccess::None) return "it takes a pipe";
    if (parameter.kind == ParameterKind::Opaque) return "it takes an image, a sampler or another opaque argument";
  }
  return "";
}

void addDistinct(std::vector<Access>& accesses, Access access) {
  if (!accesses.empty() && accesses.front().offset.empty()) return;
  std::size_t terms = access.offset.size();
  for (Access& known : accesses) {
    terms += known.offset.size();
    if (known.offset != access.offset) continue;
    known.bytes = std::max(known.bytes, access.bytes);
    return;
  }
  if (access.offset.empty() || accesses.size() == kMostFormulas || terms > kMostTerms) {
    access.offset.clear();
    accesses.clear();
  }
  accesses.push_back(std::move(access));
}

std::vector<Access> summarise(const Trace& trace) {
  std::map<std::pair<std::uint32_t, bool>, std::vector<Access>> byParameter;
  for (const TracedAccess& traced : trace.accesses) {
    const Formula offset = traced.offset->operation == TermOperation::Any ? Formula() : formulaOf(traced.offset);
    for (const std::uint32_t parameter : traced.parameters) {
      if (traced.reads) addDistinct(byParameter[{parameter, false}], {parameter, false, traced.bytes, offset});
      if (traced.writer != nullptr)
        addDistinct(byParameter[{parameter, true}], {parameter, true, traced.bytes, offset});
    }
  }
  // Equal formulas go side by side, so that they are evaluated once.
  std::vector<Access> accesses;
  for (auto& group : byParameter) {
    for (Access& access : group.second) {
      const auto equal = std::find_if(accesses.rbegin(), accesses.rend(),
                                      [&](const Access& other) { return other.offset == access.offset; });
      accesses.insert(equal == accesses.rend() ? accesses.end() : equal.base(), std::move(access));
    }
  }
  return accesses;
}

}  // namespace

void summariseAccesses(Program& program, Lowering& lowering) {
  const SpinLoops spinLoops(program);
  for (Entry& entry : lowering.module.entries) {
    if (entry.isKernel) entry.whyAccessesAreUnknown = obstacleToSummary(entry, lowering.target);
    if (entry.whyAccessesAreUnknown.empty()) {
      Symbols symbols;
      const Trace trace = traceKernel(program, spinLoops, program.function(entry.name), symbols);
      entry.whyAccessesAreUnknown = trace.whyUnknown;
      if (trace.whyUnknown.empty()) entry.accesses = summarise(trace);
    }
    // This stays if defineElementFunctions is undone.
    entry.whyNotElementWise =
        entry.whyAccessesAreUnknown.empty() ? "its body cannot be made a function" : entry.whyAccessesAreUnknown;
  }
}

}  // namespace reprise::compiler
