// The totals of REPRISE_REPORT. They take the same room however long the process runs.
#pragma once

#include <map>

#include "support/observe.hpp"

namespace reprise::observe {

struct Summary {
  template <class Value>
  using ByName = std::map<std::string, Value, std::less<>>;
  struct Launches {
    std::uint64_t byHost = 0;
    std::uint64_t byDevice = 0;
  };
  struct Loop {
    std::uint64_t fusedLaunches = 0;
    std::string reason;  // The latest, for running unfused.
  };
  struct Calls {
    std::uint64_t count = 0;
    Clock::duration total{};
    Clock::duration longest{};
  };

  ByName<Launches> launches;
  ByName<Loop> loops;
  ByName<Calls> calls;
  std::uint32_t depth = 0;
  std::uint64_t peakBytes = 0;
  std::uint64_t leakedEvents = 0;

  [[nodiscard]] std::string text() const;
};

}  // namespace reprise::observe
