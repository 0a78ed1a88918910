#include "executor/observation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace reprise::executor {

void noteRun(const ExecutorLayout& layout, std::uint32_t root, CommandList& commandList,
             std::span<const device::__rp_trace_row> rows, observe::Clock::time_point began) {
  const auto& schedule = commandList.schedule();
  observe::DeviceRun run;
  run.name = layout.entries.at(root).entry->name;
  run.start = began;
  run.end = observe::Clock::now();
  for (std::size_t n = 0; n < layout.entries.size(); ++n) {
    const auto& entry = *layout.entries[n].entry;
    run.functions.push_back(
        {entry.isKernel ? entry.name : fmt::format("block in {} ({}:{})", entry.name, entry.file, entry.line),
         commandList.entryStates()[n].launches});
  }
  run.depth = schedule.counters.deepest;
  run.peakBytes = std::uint64_t{schedule.plan.peak} * layout.bytesPerLaunch();
  // More releases than references count as none.
  run.leakedEvents = std::max(static_cast<std::int32_t>(schedule.counters.leakedEvents), 0);
  for (const auto& row : rows) {
    run.launches.push_back({row.entry, row.id, row.parentId, row.depth, std::chrono::nanoseconds(row.started),
                            std::chrono::nanoseconds(row.ended)});
  }
  observe::noteRun(std::move(run));
}

}  // namespace reprise::executor
