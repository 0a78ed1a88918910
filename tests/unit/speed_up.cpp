// The statistics of `reprise compare`.
#include <gtest/gtest.h>

#include <random>

#include "cli/compare/statistics.hpp"

namespace reprise::cli {
namespace {

std::vector<double> noisyTimes(std::mt19937& random, std::size_t count, double typical) {
  std::lognormal_distribution<double> noise(0, 0.2);
  std::vector<double> times(count);
  std::ranges::generate(times, [&] { return typical * noise(random); });
  return times;
}

TEST(SpeedUp, IsNotMovedByOneOutlier) {
  const auto speedUp = estimateSpeedUp({4, 4, 4, 4, 400}, {2, 2, 2, 2, 2});
  EXPECT_EQ(speedUp.ratio, 2);
  EXPECT_EQ(speedUp.low, 2);
  EXPECT_FALSE(speedUp.withinNoise);
  EXPECT_EQ(median({3, 1, 10, 2}), 2.5);
}

TEST(SpeedUp, NeedsFourRunsToStandOutOfTheNoise) {
  for (const std::size_t runs : {1, 2, 3, 4}) {
    EXPECT_EQ(estimateSpeedUp(std::vector(runs, 9.0), std::vector(runs, 1.0)).withinNoise, runs < 4) << runs;
  }
}

TEST(SpeedUp, HasAnIntervalThatHoldsTheTruth95TimesIn100) {
  constexpr int kTrials = 2000;
  std::mt19937 random(1);
  for (const std::size_t runs : {4, 5, 8}) {
    for (const double truth : {0.5, 1.0, 3.0}) {
      int held = 0;
      for (int trial = 0; trial < kTrials; ++trial) {
        const auto bare = noisyTimes(random, runs, truth);
        const auto speedUp = estimateSpeedUp(bare, noisyTimes(random, runs, 1));
        ASSERT_TRUE(speedUp.low <= speedUp.ratio && speedUp.ratio <= speedUp.high);
        ASSERT_EQ(speedUp.withinNoise, speedUp.low <= 1 && speedUp.high >= 1);
        held += static_cast<int>(speedUp.low <= truth && truth <= speedUp.high);
      }
      EXPECT_GT(held, 0.935 * kTrials) << runs << " runs, " << truth;
      EXPECT_LT(held, 0.985 * kTrials) << runs << " runs, " << truth;
    }
  }
}

}  // namespace
}  // namespace reprise::cli
