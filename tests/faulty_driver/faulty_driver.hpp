// A driver that fails on demand: a layer, loaded beneath Reprise, that passes every other call to the real driver.
#pragma once

#include <atomic>

namespace reprise::test {

// The library exports one of these as `faults`.
struct Faults {
  // Calls that allocate, build or enqueue count this down. The one that finds 0 fails.
  std::atomic<long> callsBeforeFault{-1};
  // Whether all later ones fail too, as they do when memory is gone.
  std::atomic<bool> lasting{false};
  // The name of the first call that failed.
  std::atomic<const char*> failed{nullptr};
  // A write from this address takes its bytes during the call, as some drivers' do.
  std::atomic<const void*> takenAtOnce{nullptr};
  // The kernels that Reprise generates cannot be launched; no program can be built.
  std::atomic<bool> refusesFusedKernels{false};
  std::atomic<bool> refusesBuilds{false};
};

}  // namespace reprise::test
