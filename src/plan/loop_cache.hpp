// The loops that a command line ran on a device, kept in the disk cache. The next process to be started so loads
// their kernels while it is still setting up. A record that is stale or damaged costs only time.
#pragma once

#include <optional>
#include <vector>

#include "backend/fusion.hpp"
#include "plan/tuner.hpp"
#include "support/hash.hpp"

namespace reprise::plan {

// Nanoseconds for each command between the application's waits, or 0. A short program may have only one period in a
// run.
struct PeriodCosts {
  std::uint64_t driver = 0;
  std::uint64_t live = 0;
  bool areOfLongRun = false;  // One whose pace the host set.

  bool operator==(const PeriodCosts&) const = default;
};

struct RememberedLoop {
  std::shared_ptr<const backend::Fusion> fusion;
  Ways requested;
  // What won between the application's waits, and what won in long runs.
  std::optional<Way> whenWaiting;
  std::optional<Way> whenStreaming;
  PeriodCosts costs;
  std::uint64_t streamingCost = 0;  // The driver's in long runs.
  Ways tried{};                     // Timed in long runs, or found to have nothing to do.
  bool mergesShortRuns = false;
  std::uint32_t doubts = 0;  // Runs that have measured a loss again, since a fused backend last won.

  bool operator==(const RememberedLoop&) const = default;
};

// Where this command line keeps its loops.
Digest loopsKey(cl_device_id device);
// `decodeLoop` gives nothing for damaged bytes.
std::string encodeLoop(const RememberedLoop& loop);
std::optional<RememberedLoop> decodeLoop(std::string_view bytes);
// It replaces the loops that share a kernel with it.
void remember(const Digest& key, const RememberedLoop& loop);
// Reads now what the next `recall` of this key will return. Returns whether there is any loop.
bool prefetch(const Digest& key);
// The oldest first.
std::vector<RememberedLoop> recall(const Digest& key);

}  // namespace reprise::plan
