// How a device treats addresses and loops. No query tells, so a driver that is not a known one is probed.
#pragma once

#include <cstdint>
#include <string>

namespace reprise::driver {

struct Capabilities;

struct Behaviour {
  bool flatAddresses = false;    // A global pointer can hold a local or private address.
  bool stableAddresses = false;  // An address that one launch stores is valid in the next.
  std::uint32_t loopLimit = 0;   // If not 0, the driver ends a work-item's loops after this many iterations in all.
  std::string probeFailure;      // If not empty, why the rest is unknown.
};

// The first call for an unknown driver builds and runs a small program, unless the disk cache has the answer. The
// result lives as long as the process.
const Behaviour& behaviour(const Capabilities& device);

}  // namespace reprise::driver
