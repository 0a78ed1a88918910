// Whether to hold back a non-blocking read or write that the driver would block in. That frees the application's
// thread, but costs a hand-over, so both ways are timed by the application's pace. It calls nothing, and has no clock
// and no lock.
#pragma once

#include "plan/tuner.hpp"

namespace reprise::plan {

class TransferChoice {
 public:
  enum class Advice : std::uint8_t { Direct, Held, HeldIfBusy };

  // For each such transfer, unless it must follow others that are held back. Times are in nanoseconds.
  Advice advise(std::uint64_t now);
  // The application's first wait after some of these.
  void noteWait(std::uint64_t now);

 private:
  Tuner tuner_;
  std::uint64_t transfers_ = 0;
  std::uint64_t sinceWait_ = 0;
  double timed_ = 0;

  // Waits that follow transfers which all take the same way.
  struct Period {
    Way way = Driver;
    std::uint64_t began = 0;
    std::uint64_t waits = 0;
    bool isTimed = true;
  };
  std::optional<Period> period_;
};

}  // namespace reprise::plan
