// The events of REPRISE_TRACE: the first so many, in Chrome's trace format.
#pragma once

#include <iosfwd>

#include "support/observe.hpp"

namespace reprise::observe {

class Trace {
 public:
  explicit Trace(std::size_t capacity) : room_(capacity) {}

  [[nodiscard]] std::size_t room() const { return room_; }
  void addCall(const char* name, Clock::time_point start, Clock::time_point end);
  void addRun(DeviceRun run);
  void write(std::ostream& stream) const;

 private:
  struct Call {
    const char* name;
    std::uint32_t thread;
    Clock::time_point start;
    Clock::time_point end;
  };

  // How many of `wanted` fit.
  std::size_t take(std::size_t wanted);

  Clock::time_point origin_ = Clock::now();
  std::size_t room_;
  std::uint64_t dropped_ = 0;
  std::vector<Call> calls_;
  std::vector<DeviceRun> runs_;
};

}  // namespace reprise::observe
