// The live kernel's poll delays, on seeded, simulated programs.
#include "backend/live/poll_delays.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace reprise::backend::live {
namespace {

constexpr std::uint32_t kLongest = 2500;

// The records between two waits, and how long the application takes to send them.
struct Phase {
  std::uint32_t records;
  std::uint32_t nanoseconds;
};

// Returns the delays of the last round's records.
std::vector<std::uint32_t> delaysOf(const std::vector<Phase>& phases) {
  PollDelays delays(kLongest);
  std::vector<std::uint32_t> given;
  std::uint64_t now = 1'000'000;
  for (int round = 0; round < 100; ++round) {
    given.clear();
    for (std::uint32_t phase = 0; phase < phases.size(); ++phase) {
      for (std::uint32_t i = 0; i < phases[phase].records; ++i) given.push_back(delays.noteRecord(phase));
      const auto began = now + phases[phase].nanoseconds;
      delays.noteWait(began, now = began + 4000);
    }
  }
  return given;
}

TEST(PollDelays, FollowOnlyTheRecordBeforeAWaitAndLastUntilTheNextWait) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::vector<Phase> phases(1 + random() % 4);
    for (auto& [records, nanoseconds] : phases) records = 1 + random() % 8, nanoseconds = 100 + random() % 5000;
    const auto given = delaysOf(phases);
    auto delay = given.begin();
    for (std::size_t phase = 0; phase < phases.size(); ++phase) {
      for (std::uint32_t i = 1; i < phases[phase].records; ++i) ASSERT_EQ(*delay++, 0U) << "seed " << seed;
      const auto next = phases[(phase + 1) % phases.size()].nanoseconds;
      ASSERT_NEAR(*delay++, next > kLongest ? 0 : next + PollDelays::kMargin, 8) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace reprise::backend::live
