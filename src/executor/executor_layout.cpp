#include "executor/executor_layout.hpp"

#include <algorithm>
#include <utility>

#include "driver/api.hpp"
#include "executor/device_layout.hpp"

namespace reprise::executor {
namespace {

// Four ready lists, the log of ended records, two sides of held ones, and up to four cells of the ring.
constexpr std::uint32_t kListBytesPerSlot = 4 * 8 + 4 + 2 * 4 + 4 * 4;
constexpr std::uint32_t kFewestSlots = 8;
// What the executor's kernel keeps in local memory for itself, and what its other parameters take.
constexpr std::uint32_t kOwnLocalBytes = 4096;
constexpr std::uint32_t kOwnParameters = 24;
constexpr std::uint32_t kMostBuffers = 96;
constexpr std::uint32_t kLargestPool = 48 << 10;

std::vector<std::uint32_t> bufferOffsetsOf(const Entry& entry) {
  std::vector<std::uint32_t> offsets;
  for (const auto& parameter : entry.parameters) {
    if (parameter.kind == ParameterKind::Buffer) offsets.push_back(parameter.offset);
  }
  return offsets;
}

}  // namespace

ExecutorLayout::ExecutorLayout(Modules sources, driver::ExecutionTraits device)
    : modules(std::move(sources)), traits(std::move(device)), mode(settings().mode) {
  std::uint32_t argumentBytes = 1;
  std::uint32_t alignment = 32;
  std::size_t allBuffers = 0;
  std::size_t mostBuffers = 0;
  std::uint32_t largestFrame = 0;
  bool anyTeams = false;
  for (const auto& module : modules) {
    profiles |= module->profilesEvents;
    for (std::uint32_t index = 0; index < module->entries.size(); ++index) {
      const auto& entry = module->entries[index];
      entries.push_back({module.get(), index, &entry, bufferOffsetsOf(entry)});
      usesRuntime |= entry.usesRuntime;
      anyLoops |= entry.loops;
      keepsPrints |= entry.usesPrintf && traits.printfCalls != 0;
      anyTeams |= entry.cooperative && !needsDriverLaunch(entry, traits);
      if (traits.lanes == 1) largestFrame = std::max(largestFrame, entry.frameBytes);
      recordsPerItem = std::max(recordsPerItem, entry.recordsPerItem);
      argumentBytes = std::max(argumentBytes, entry.argumentBytes);
      alignment = std::max(alignment, entry.argumentAlignment);
      allBuffers += entries.back().bufferOffsets.size();
      mostBuffers = std::max(mostBuffers, entries.back().bufferOffsets.size());
    }
  }
  if (edgeEntry() >= device::__RP_ENTRY_MASK) throw driver::Error(CL_OUT_OF_RESOURCES, "too many kernels and blocks");

  if (mode == Mode::Resident && !traits.canReside) mode = Mode::Waves;
  resident = mode == Mode::Resident || (mode == Mode::Auto && traits.prefersResident);
  traceRows = usesRuntime && !settings().trace.empty() ? settings().traceEvents : 0;
  observed = usesRuntime && (settings().report || traceRows != 0);
  if (const std::size_t own = kOwnLocalBytes + entries.size() * 8; anyTeams && traits.localBytes > own) {
    const auto spare = static_cast<std::uint32_t>(traits.localBytes - own);
    poolBytes = std::min(largestFrame == 0 ? spare : spare / 2, kLargestPool) & ~127U;
    largestTeam = traits.lanes > 1 ? traits.lanes
                                   : std::min((spare - poolBytes) / std::max(largestFrame, 1U), traits.largestGroup);
    frameBytes = largestFrame * largestTeam;
  }
  usualGroup = std::min(traits.largestGroup, 256U);
  const std::size_t room = std::min(kMostBuffers, traits.parameterBytes / 8 - kOwnParameters);
  bufferCount = std::max(std::min(2 * allBuffers + 8, room), mostBuffers);

  commandUnit = alignment;
  const bool timed = profiles || traceRows != 0;
  argumentsAt = roundUp(sizeof(device::__rp_record) + (timed ? sizeof(device::__rp_times) : 0), alignment);
  slotBytes = argumentsAt + roundUp(argumentBytes, alignment);
}

std::optional<std::uint32_t> ExecutorLayout::kernelEntry(std::string_view name) const {
  for (std::uint32_t number = 0; number < entries.size(); ++number) {
    if (entries[number].entry->isKernel && entries[number].entry->name == name) return number;
  }
  return std::nullopt;
}

Range ExecutorLayout::rangeOf(const Batch::Launch& launch) const {
  Range range = launch.range;
  const auto& required = entries.at(launch.entry).entry->requiredGroupSize;
  if (range.group[0] == 0 && !required.empty()) std::copy_n(required.begin(), 3, range.group.begin());
  return range;
}

std::uint32_t ExecutorLayout::bytesPerLaunch() const { return slotBytes + kListBytesPerSlot; }

std::uint32_t ExecutorLayout::slotsWithin(std::uint64_t bytes) const {
  if (!usesRuntime) return kFewestSlots;
  const auto slots = std::min(bytes, traits.largestBuffer) / bytesPerLaunch();
  return std::clamp<std::uint64_t>(slots, kFewestSlots, device::__RP_SLOT_MASK);
}

float ExecutorLayout::guessCost(const Entry& entry) const {
  if (entry.loops) return 4 * kGridNanoseconds / static_cast<float>(traits.lanes);
  // Writing a record takes about as long as this many operations.
  const float enqueueing = entry.usesRuntime ? 200 : 0;
  return traits.itemNanoseconds + (static_cast<float>(entry.weight) + enqueueing) * traits.operationNanoseconds;
}

}  // namespace reprise::executor
