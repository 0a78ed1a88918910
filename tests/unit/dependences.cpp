// Levels and neighbours, against a comparison of every pair.
#include "graph/dependences.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "backend/spreads.hpp"

namespace reprise::graph {
namespace {

constexpr unsigned kDependenceSeeds = 200;

Regions randomRegions(std::mt19937& random, std::uint64_t bytes) {
  static const std::array<int, 3> kAllocations{};
  Regions regions(random() % 4);
  for (auto& region : regions) {
    region = {&kAllocations[random() % kAllocations.size()], random() % bytes, 0, random() % 3 == 0};
    region.end = region.begin + 1 + random() % 8;
  }
  return regions;
}

bool dependent(const Regions& some, const Regions& others) {
  return std::ranges::any_of(some, [&](const Region& one) {
    return std::ranges::any_of(others, [&](const Region& other) {
      return one.allocation == other.allocation && (one.writes || other.writes) &&
             std::max(one.begin, other.begin) < std::min(one.end, other.end);
    });
  });
}

TEST(Levels, AreTheEarliestThatKeepEveryDependence) {
  for (unsigned seed = 0; seed < kDependenceSeeds; ++seed) {
    std::mt19937 random(seed);
    Levels levels;
    std::vector<std::pair<std::optional<Regions>, std::uint32_t>> earlier;
    for (int command = 0; command < 60; ++command) {
      const auto touched = random() % 20 == 0 ? std::nullopt : std::optional(randomRegions(random, 40));
      std::uint32_t expected = 0;
      for (const auto& [other, level] : earlier) {
        if (!touched || !other || dependent(*touched, *other)) expected = std::max(expected, level + 1);
      }
      ASSERT_EQ(touched ? levels.add(*touched) : levels.addUnknown(), expected) << "seed " << seed;
      earlier.emplace_back(touched, expected);
    }
  }
}

TEST(Levels, KeepEveryDependenceAmongMoreUsesThanTheyList) {
  std::mt19937 random(1);
  Levels levels;
  std::vector<std::pair<Regions, std::uint32_t>> earlier;
  for (int command = 0; command < 2000; ++command) {
    const auto touched = randomRegions(random, 100000);
    const auto own = levels.add(touched);
    for (const auto& [other, level] : earlier) ASSERT_TRUE(own > level || !dependent(touched, other));
    earlier.emplace_back(touched, own);
  }
}

TEST(Neighbours, AreThoseWhoseRegionsConflict) {
  for (unsigned seed = 0; seed < kDependenceSeeds; ++seed) {
    std::mt19937 random(seed);
    std::vector<Regions> touched(1 + random() % 12);
    for (auto& regions : touched) regions = randomRegions(random, 30);
    Neighbours expected(touched.size());
    std::size_t most = 0;
    for (std::uint32_t one = 0; one < touched.size(); ++one) {
      for (std::uint32_t other = 0; other < touched.size(); ++other) {
        if (one != other && dependent(touched[one], touched[other])) expected[one].push_back(other);
      }
      most = std::max(most, expected[one].size());
    }
    ASSERT_EQ(neighboursOf(touched, most), expected) << "seed " << seed;
    ASSERT_TRUE(most == 0 || !neighboursOf(touched, most - 1)) << "seed " << seed;
  }
}

TEST(Spreads, SettleOnTheFastestThatTheDeviceStarts) {
  backend::Spreads spreads({1, 8, 32, 8});
  ASSERT_EQ(spreads.trials(), (std::vector<std::uint32_t>{1, 8, 32}));
  spreads.note(1, 900), spreads.note(8, 500), spreads.note(32, 400);
  EXPECT_EQ(spreads.best(), 32U);
  spreads.note(32, 1e6);
  EXPECT_NE(spreads.best(), 1U);
  spreads.noteFailure(32);
  EXPECT_EQ(spreads.best(), 8U);
  std::size_t trials = 0;
  for (int run = 0; run < 1000; ++run) trials += spreads.trials().empty() ? 0 : 1;
  EXPECT_GT(trials, 2U);
  EXPECT_LT(trials, 50U);
}

}  // namespace
}  // namespace reprise::graph
