// What follows from a set of modules, a device and the settings; the generator and the host both go by it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "driver/execution_traits.hpp"
#include "executor/batch.hpp"
#include "module/module.hpp"
#include "support/settings.hpp"

namespace reprise::executor {

// Several modules need different prefixes, and none of them may use the runtime, opaque slots, variables or printf.
using Modules = std::vector<std::shared_ptr<const Module>>;

struct ExecutorLayout {
  ExecutorLayout(Modules sources, driver::ExecutionTraits device);

  struct Member {
    const Module* module;
    std::uint32_t index;  // In its module.
    const Entry* entry;
    std::vector<std::uint32_t> bufferOffsets;
  };

  // The two entries that follow the modules' own.
  [[nodiscard]] std::uint32_t nothingEntry() const { return static_cast<std::uint32_t>(entries.size()); }
  [[nodiscard]] std::uint32_t edgeEntry() const { return nothingEntry() + 1; }

  // The first entry that is a kernel of this name.
  [[nodiscard]] std::optional<std::uint32_t> kernelEntry(std::string_view name) const;

  // With the entry's required group size, if the launch names none.
  [[nodiscard]] Range rangeOf(const Batch::Launch& launch) const;

  // One pending launch takes a slot, and cells in the arena's lists.
  [[nodiscard]] std::uint32_t bytesPerLaunch() const;
  [[nodiscard]] std::uint32_t slotsWithin(std::uint64_t bytes) const;
  // A wave's kernel has a few local variables of its own.
  [[nodiscard]] std::uint32_t launchLocalBytes() const { return traits.localBytes - 256; }
  // Nanoseconds for each work-item, until the device has timed it.
  [[nodiscard]] float guessCost(const Entry& entry) const;

  Modules modules;
  driver::ExecutionTraits traits;
  std::vector<Member> entries;

  Mode mode = Mode::Auto;
  bool resident = false;
  bool usesRuntime = false;
  bool anyLoops = false;
  bool profiles = false;
  bool observed = false;     // Launches are counted, for a report or a trace.
  bool keepsPrints = false;  // The driver takes only so many printf calls at once.
  std::uint32_t traceRows = 0;
  std::uint32_t recordsPerItem = 1;  // The most of any entry.
  std::uint32_t poolBytes = 0;       // The executor's local memory for teams.
  std::uint32_t frameBytes = 0;      // More of it, where a team's work-items take turns.
  std::uint32_t largestTeam = 0;
  std::uint32_t usualGroup = 1;
  std::uint32_t bufferCount = 0;
  std::uint32_t commandUnit = 0;
  std::uint32_t argumentsAt = 0;
  std::uint32_t slotBytes = 0;
};

// Whether each of the entry's work-groups needs to run as a whole.
inline bool runsInGroups(const Entry& entry) { return entry.cooperative || !entry.isolation.empty(); }

// Whether each launch of the entry costs a round trip to the host.
inline bool needsDriverLaunch(const Entry& entry, const driver::ExecutionTraits& traits) {
  return !entry.isolation.empty() || (entry.cooperative && traits.lanes == 1 && entry.regions == 0);
}

constexpr std::uint64_t roundUp(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit * unit; }

// Work that would keep the resident grid busy for longer than this gets a driver launch of its own.
constexpr float kGridNanoseconds = 250000;

}  // namespace reprise::executor
