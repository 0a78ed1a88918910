// Chooses among the backends by what they have measured. It calls nothing, and has no clock and no lock.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>

namespace reprise::plan {

// A backend, as the tuner knows it. The last is for transfers alone.
enum Way : std::uint8_t { Driver, Interpreter, Compiled, Live, Merged, Overlapped, Staged };
constexpr std::size_t kWays = 7;
using Ways = std::bitset<kWays>;

class Tuner {
 public:
  struct Choice {
    Way way = Driver;
    bool isTrial = false;  // It is chosen in order to be timed.
  };

  // The driver is always on offer.
  [[nodiscard]] Choice choose(Ways offered) const;
  void note(Way way, std::uint64_t commands, double nanoseconds);
  // So many commands have gone to the driver without being timed.
  void noteUntimed(std::uint64_t commands);
  // What won in an earlier process. Nothing else is tried for a while, and for longer if it beats the `driverCost`
  // which that process measured.
  void prefer(Way way, double driverCost = 0);
  // Goes on from an earlier process that came to no verdict. A cost that it did not measure is 0.
  void resume(double driverCost, Way rival, double rivalCost);

  // Nanoseconds for each command; 0 until it is known.
  [[nodiscard]] double cost(Way way) const { return arms_[way].cost; }
  [[nodiscard]] bool isMeasured(Way way) const;
  [[nodiscard]] bool driverIsWithin(double nanoseconds) const {
    return cost(Driver) != 0 && cost(Driver) <= nanoseconds;
  }
  // Trials may start at once, after `prefer`.
  void wake() { quietUntil_ = earlierDriverCost_ = 0; }
  [[nodiscard]] bool isQuiet() const;
  // Empty until the driver and another have both been timed.
  [[nodiscard]] std::optional<Way> verdict() const;

 private:
  struct Arm {
    std::array<double, 5> latest{};
    std::uint64_t samples = 0;
    double cost = 0;
    double retryAt = 0;  // In `spent_`.
    std::uint32_t losses = 0;
    std::uint32_t appeals = 0;
    std::uint32_t encores = 0;  // Trials in a row that beat the best.
  };

  [[nodiscard]] double score(Way way) const;
  [[nodiscard]] Way bestOf(Ways offered) const;
  [[nodiscard]] bool needsTrial(Way way, Way best) const;
  void scheduleRetry(Way way, std::uint64_t commands, double nanoseconds);

  std::array<Arm, kWays> arms_;
  Way best_ = Driver;
  double spent_ = 0;  // Nanoseconds, in any way.
  double quietUntil_ = 0;
  double earlierDriverCost_ = 0;
  double trustsDriverCostUntil_ = 0;  // After `resume`.
};

}  // namespace reprise::plan
