// A layer, loaded beneath Reprise, that counts what reaches the driver, and can run short of memory.
#pragma once

#include <atomic>
#include <cstddef>

namespace reprise::test {

// The library exports one of these as `counts`.
struct DriverCounts {
  std::atomic<long> markers{0};
  std::atomic<long> layerLaunches{0};
  std::atomic<void*> latestQueue{nullptr};  // Of a launch or a write.
  std::atomic<long> liveKernelsCreated{0};
  std::atomic<long> buffersCreated{0};
  std::atomic<std::size_t> bufferBytes{0};  // Of those that exist now.
  // A buffer that would take `bufferBytes` above this is refused.
  std::atomic<std::size_t> mostBufferBytes{~std::size_t{0}};
  // So many of the application's next launches are refused for lack of memory.
  std::atomic<long> launchesToRefuse{0};
};

}  // namespace reprise::test
