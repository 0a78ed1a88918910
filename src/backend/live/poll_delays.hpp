// Predicts how soon after a wait the application has sent its next commands. A poll that comes a moment too early
// costs a whole round trip across the bus, so the live kernel puts off its first poll by that much.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace reprise::backend::live {

// One thread at a time uses it. All times are in nanoseconds.
class PollDelays {
 public:
  // For an application that takes longer than `longest`, the kernel had better start on what has come.
  explicit PollDelays(std::uint32_t longest) : longest_(longest) {}

  // Returns the delay that should follow this record, if it turns out to be the last before a wait.
  std::uint32_t noteRecord(std::uint32_t operation) {
    if (sinceWait_ != 0) replies_[last_] = 0;
    last_ = (operation * 31 + sinceWait_++) % replies_.size();
    const auto reply = replies_[last_];
    return reply == 0 || reply > longest_ ? 0 : reply + kMargin;
  }

  void noteWait(std::uint64_t began, std::uint64_t ended) {
    if (sinceWait_ == 0) return;
    const std::uint32_t sample = std::min<std::uint64_t>(began - lastEnded_, 2 * longest_);
    auto& reply = replies_[awaited_];
    reply = reply == 0 ? sample : (7 * reply + sample) / 8;
    awaited_ = last_;
    lastEnded_ = ended;
    sinceWait_ = 0;
  }

  // For the time that the host takes to notice an end, and for its jitter.
  static constexpr std::uint32_t kMargin = 100;

 private:
  const std::uint32_t longest_;
  // By a hash of the last record before the wait, and its place among those since the wait before. 0 if unknown.
  std::array<std::uint32_t, 251> replies_{};
  std::uint32_t sinceWait_ = 0;  // Records.
  std::uint32_t last_ = 0;
  std::uint32_t awaited_ = 0;
  std::uint64_t lastEnded_ = 0;
};

}  // namespace reprise::backend::live
