#pragma once

#include <chrono>
#include <cstdint>

namespace reprise {

// On the host's steady clock.
inline std::uint64_t hostNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace reprise
