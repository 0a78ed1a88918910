#include "plan/transfer_choice.hpp"

namespace reprise::plan {
namespace {

// A program with no more has no pace to be timed by.
constexpr std::uint64_t kFewTransfers = 32;
// After so many, the application is not about to wait, and each one that blocks leaves the device idle.
constexpr std::uint64_t kLongRunOfTransfers = 16;
constexpr std::uint64_t kWaitsPerPeriod = 16;
constexpr double kLongestPeriodNanoseconds = 2e6;
// Holding back starts with a thread, a queue and pinned memory, which must be a small share of the time so far.
constexpr double kNanosecondsBeforeTrial = 200e6;

}  // namespace

TransferChoice::Advice TransferChoice::advise(std::uint64_t now) {
  if (!period_) period_ = {tuner_.choose(Ways().set(Staged, timed_ >= kNanosecondsBeforeTrial)).way, now};
  const bool isEarly = ++transfers_ <= kFewTransfers, isLong = ++sinceWait_ > kLongRunOfTransfers;
  if (period_->way == Staged) return Advice::Held;
  if (!isEarly && !isLong) return Advice::Direct;
  period_->isTimed = false;
  return isLong ? Advice::Held : Advice::HeldIfBusy;
}

void TransferChoice::noteWait(std::uint64_t now) {
  sinceWait_ = 0;
  if (!period_) return;
  const auto elapsed = static_cast<double>(std::max(now, period_->began) - period_->began);
  if (++period_->waits < kWaitsPerPeriod && elapsed < kLongestPeriodNanoseconds && period_->isTimed) return;
  if (period_->isTimed) tuner_.note(period_->way, period_->waits, elapsed), timed_ += elapsed;
  period_.reset();
}

}  // namespace reprise::plan
