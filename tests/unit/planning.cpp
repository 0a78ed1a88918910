// The planner's parts that call nothing, on seeded, simulated programs.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "plan/admission.hpp"
#include "plan/loop_detector.hpp"
#include "plan/loop_history.hpp"
#include "plan/pass.hpp"
#include "plan/transfer_choice.hpp"
#include "plan/tuner.hpp"

namespace reprise::plan {
namespace {

constexpr unsigned kSeeds = 100;

// Each backend costs at least half as much again as the next faster one.
class Simulation {
 public:
  explicit Simulation(unsigned seed) : random_(seed) {
    double cost = 200;
    for (double& own : costs) own = cost *= std::uniform_real_distribution(1.5, 2.0)(random_);
    std::ranges::shuffle(costs, random_);
  }

  // Returns the time taken without the noise, as a multiple of the least possible.
  double run(int runs) {
    constexpr std::uint64_t kCommands = 256;
    double total = 0;
    for (int i = 0; i < runs; ++i) {
      const Way way = tuner.choose(offered).way;
      EXPECT_TRUE(way == Driver || offered[way]);
      const bool isDisturbed = std::bernoulli_distribution(disturbedShare)(random_);
      const double noise = std::uniform_real_distribution(1.0, isDisturbed ? 20.0 : 1.05)(random_);
      tuner.note(way, kCommands, kCommands * costs[way] * noise);
      total += costs[way];
    }
    return total / runs / costs[fastest()];
  }

  [[nodiscard]] Way fastest() const {
    Way best = Driver;
    for (std::size_t way = 1; way < kWays; ++way) best = offered[way] && costs[way] < costs[best] ? Way(way) : best;
    return best;
  }

  Tuner tuner;
  std::array<double, kWays> costs{};
  Ways offered = Ways().set();
  double disturbedShare = 0;

 private:
  std::mt19937 random_;
};

TEST(Tuner, ReachesAVerdictOverProcessesThatHaveOneSampleEach) {
  for (const double live : {500.0, 2000.0}) {
    Tuner second, third;
    second.resume(1000, Live, 0);
    ASSERT_EQ(second.choose(Ways().set(Live)).way, Live);
    second.note(Live, 100, 100 * live);
    third.resume(second.cost(Driver), Live, second.cost(Live));
    ASSERT_EQ(third.choose(Ways().set(Live)).way, Live);
    third.note(Live, 100, 100 * live);
    EXPECT_EQ(third.verdict(), live < 1000 ? Live : Driver);
  }
}

TEST(Tuner, SparesAShortProgramTheDriversTrialOnlyAfterAClearWin) {
  const auto triesDriver = [](double liveCost, int periods) {
    Tuner tuner;
    tuner.resume(7000, Live, 0);
    for (int i = 0; i < periods; ++i) {
      if (tuner.choose(Ways().set(Live)).way == Driver) return true;
      tuner.note(Live, 32, 32 * liveCost);
    }
    return false;
  };
  EXPECT_FALSE(triesDriver(2500, 100));
  EXPECT_TRUE(triesDriver(6000, 100));
  EXPECT_TRUE(triesDriver(2500, 10'000));
}

TEST(Tuner, SpendsLittleOfAnyRunOnABackendThatLostBefore) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    const double onDriver = std::uniform_real_distribution(5e3, 100e3)(random);
    const double live = onDriver * std::uniform_real_distribution(1.1, 2.0)(random);
    Tuner tuner;
    tuner.prefer(Driver, onDriver);
    double taken = 0;
    for (int periods = 1; periods < 5000; ++periods) {
      const Way way = tuner.choose(Ways().set(Live)).way;
      const double period = 32 * (way == Live ? live : onDriver);
      tuner.note(way, 32, period);
      ASSERT_LT(taken += period, 1.03 * periods * 32 * onDriver) << "seed " << seed;
    }
    ASSERT_TRUE(tuner.isMeasured(Live));
  }
}

TEST(Tuner, PicksTheFastestOnOfferAndSpendsLittleOnTrials) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Simulation loop(seed);
    loop.offered = (1 + seed % 7) << 1;
    loop.run(20);
    ASSERT_EQ(loop.tuner.verdict(), loop.fastest()) << "seed " << seed;
    ASSERT_LT(loop.run(1000), 1.1) << "seed " << seed;
    ASSERT_LT(loop.run(5000), 1.05) << "seed " << seed;
  }
}

TEST(Tuner, StaysSteadyWhenAQuarterOfTheRunsAreDisturbed) {
  double sum = 0;
  unsigned misled = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Simulation loop(seed);
    loop.disturbedShare = 0.25;
    loop.run(200);
    const double slowdown = loop.run(3000);
    misled += slowdown < 1.5 ? 0 : 1;
    sum += slowdown;
  }
  // Now and then, nine samples of the best in a row are disturbed.
  EXPECT_LE(misled, kSeeds / 100);
  EXPECT_LT(sum / kSeeds, 1.1);
}

TEST(Tuner, LeavesABackendThatHasBecomeSlow) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Simulation loop(seed);
    loop.run(2000);
    loop.costs[loop.fastest()] *= 100;
    loop.run(20);
    ASSERT_EQ(loop.tuner.verdict(), loop.fastest()) << "seed " << seed;
  }
}

TEST(Tuner, FindsABackendThatHasBecomeFast) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Simulation loop(seed);
    loop.run(200);
    *std::ranges::max_element(loop.costs) = loop.costs[loop.fastest()] / 2;
    loop.run(20000);
    ASSERT_EQ(loop.tuner.verdict(), loop.fastest()) << "seed " << seed;
  }
}

TEST(Tuner, StartsWithWhatWonBeforeAndThenChecksIt) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Simulation loop(seed);
    loop.tuner.prefer(Live);
    ASSERT_EQ(loop.tuner.choose(loop.offered).way, Live);
    ASSERT_FALSE(loop.tuner.choose(loop.offered).isTrial);
    loop.run(2000);
    ASSERT_EQ(loop.tuner.verdict(), loop.fastest()) << "seed " << seed;
  }
}

TEST(Tuner, SparesLongSamplesATrialWhileTheEarlierWinnerBeatsTheDriversEarlierCost) {
  const auto samplesBeforeTrial = [](double liveCost) {
    constexpr std::uint64_t kCommands = 100'000;
    Tuner tuner;
    tuner.prefer(Live, 7000);
    int samples = 0;
    for (; !tuner.choose(Ways().set(Live)).isTrial; ++samples) {
      // The application pauses in the first two.
      tuner.note(Live, kCommands, kCommands * liveCost * (samples < 2 ? 20 : 1));
    }
    return samples;
  };
  EXPECT_GT(samplesBeforeTrial(5000), 3);
  EXPECT_LE(samplesBeforeTrial(5000), 32);
  EXPECT_EQ(samplesBeforeTrial(7000), 3);
}

// One process, which measures these costs in long runs, and adds them to the history.
RememberedLoop afterTiming(LoopHistory history, const std::map<Way, double>& costs) {
  const auto fusion = std::make_shared<const backend::Fusion>(backend::Fusion{{}, {nullptr}, ""});
  Tuner streaming;
  Ways requested;
  for (const auto& [way, cost] : costs) {
    requested[way] = way != Driver;
    while (!streaming.isMeasured(way)) streaming.note(way, 1, cost);
  }
  const Tuner waiting;
  const DependenceSurvey survey;
  EXPECT_TRUE(history.add({fusion, requested, false, waiting, streaming, survey}));
  EXPECT_FALSE(history.add({fusion, requested, false, waiting, streaming, survey})) << "nothing is new";
  return history.known();
}

TEST(LoopHistory, LeavesEachProcessTheBackendsThatNoneHasTried) {
  EXPECT_TRUE(LoopHistory().untried().none()) << "a new loop must first prove hot";
  const LoopHistory second(afterTiming({}, {{Driver, 5000}, {Live, 1000}}), 1);
  EXPECT_EQ(second.known().whenStreaming, Live);
  EXPECT_FALSE(second.untried()[Live]);
  EXPECT_TRUE(second.untried()[Compiled]);

  const LoopHistory third(afterTiming(second, {{Driver, 5000}, {Compiled, 200}}), 1);
  EXPECT_EQ(third.known().whenStreaming, Compiled);
  EXPECT_FALSE(third.untried()[Live] || third.untried()[Compiled]);
  EXPECT_TRUE(third.untried()[Merged]);
  EXPECT_TRUE(third.startsWith(Live, false)) << "it stands in until the run's shape is known";
  EXPECT_FALSE(third.startsWith(Interpreter, false));
}

TEST(LoopHistory, DoubtsALossEverMoreRarelyUntilItIsOverturned) {
  const auto doubtingRuns = [](const RememberedLoop& loop) {
    int runs = 0;
    for (std::uint32_t random = 0; random < 64; ++random)
      runs += LoopHistory(loop, random).startsWith(Live, false) ? 1 : 0;
    return runs;
  };
  const std::map<Way, double> loss{{Driver, 5000}, {Live, 9000}};
  auto known = afterTiming({}, loss);
  for (const int runs : {16, 4, 1, 1}) {
    EXPECT_EQ(doubtingRuns(known), runs);
    known = afterTiming({known, 0}, loss);
  }
  known = afterTiming({known, 0}, {{Driver, 5000}, {Live, 1000}});
  EXPECT_EQ(doubtingRuns(afterTiming({known, 0}, loss)), 16);
}

using Advice = TransferChoice::Advice;

// The share of rounds, each of one transfer and a wait, in which the transfer was held back.
double heldShare(std::uint64_t directNanoseconds, std::uint64_t heldNanoseconds) {
  constexpr int kRounds = 100'000;
  TransferChoice choice;
  std::uint64_t now = 1;
  int held = 0;
  for (int round = 0; round < kRounds; ++round) {
    const bool isHeld = choice.advise(now) == Advice::Held;
    choice.noteWait(now += isHeld ? heldNanoseconds : directNanoseconds);
    held += isHeld ? 1 : 0;
  }
  return static_cast<double>(held) / kRounds;
}

TEST(TransferChoice, HoldsBackWhereTheProgramThenRunsFaster) {
  EXPECT_GT(heldShare(100'000, 60'000), 0.9);
  EXPECT_LT(heldShare(100'000, 130'000), 0.01);
}

TEST(TransferChoice, HoldsBackALongRunOfTransfersWithoutATrial) {
  TransferChoice choice;
  EXPECT_EQ(choice.advise(1), Advice::HeldIfBusy);
  for (int i = 0; i < 16; ++i) choice.advise(1);
  EXPECT_EQ(choice.advise(1), Advice::Held);
}

using Functions = std::vector<graph::FunctionId>;

Functions launch(LoopDetector& detector, graph::FunctionId id) { return detector.loopAround(detector.note(id)); }

// After periods of random lengths; 0 if it never is.
double timeOfAdmission(Admission& admission, unsigned seed) {
  std::mt19937 random(seed);
  double admittedAt = 0;
  for (double now = 0; now < 1e9;) {
    const double period = std::uniform_real_distribution(1e4, 1e6)(random);
    now += period;
    if (seed % 2 == 0 ? admission.notePeriod(32, period) : admission.noteProgress(now)) {
      EXPECT_EQ(std::exchange(admittedAt, now), 0);
    }
    EXPECT_EQ(admission.isAdmitted(), admittedAt != 0);
  }
  return admittedAt;
}

TEST(Admission, ComesOnceAndSoonerForAHostBoundLoopUnlessThatIsProfiled) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Admission deviceBound, hostBound, profiled;
    hostBound.noteHostBound();
    profiled.noteHostBound(), profiled.noteProfiled();
    ASSERT_NEAR(timeOfAdmission(deviceBound, seed), 100.5e6, 0.5e6);
    ASSERT_NEAR(timeOfAdmission(hostBound, seed), 25.5e6, 0.5e6);
    ASSERT_EQ(timeOfAdmission(profiled, seed), 0);
  }
}

TEST(Admission, KeepsTheLiveKernelFromAShortLoopWhoseLaunchesOnlyEndLight) {
  Admission light, shrinking;
  light.notePeriod(32, 32 * 10e3);
  EXPECT_TRUE(light.allowsLiveKernel());
  for (int microseconds = 80; microseconds > 5; microseconds -= 5) {
    shrinking.notePeriod(32, 32 * 1e3 * microseconds);
    ASSERT_FALSE(shrinking.allowsLiveKernel());
  }
  shrinking.notePeriod(1000, 1000 * 90e3);
  EXPECT_TRUE(shrinking.allowsLiveKernel());
}

TEST(Pass, AdmitsOnlyWhatWasGrantedRunsOutAndCountsWhatItAdmitted) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    std::mt19937_64 random(seed);
    Pass pass;
    for (int round = 0; round < 4; ++round) {
      const graph::FunctionId own = random() | 4, other = random() & ~4UL;
      pass.grant(own);
      std::uint32_t admitted = 0;
      for (auto left = random() % 600; left != 0; --left) {
        ASSERT_FALSE(pass.admits(other));
        admitted += (left % 3 == 0 ? pass.admitsAny() : pass.admits(own)) ? 1 : 0;
      }
      ASSERT_EQ(pass.isOpen(), admitted < 256);
      ASSERT_EQ(pass.revoke(), admitted);
      ASSERT_FALSE(pass.admits(own));
      ASSERT_EQ(pass.revoke(), 0U);
    }
  }
}

TEST(LoopDetector, FindsTheFunctionsThatRecurInAnyOrderAndNoOthers) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    LoopDetector detector(false);
    graph::FunctionId once = 1000;
    for (auto count = random() % 300; count > 0; --count) ASSERT_EQ(launch(detector, ++once), Functions());

    Functions members(1 + random() % 100), found;
    std::iota(members.begin(), members.end(), 10);
    auto order = members;
    for (int round = 0; round < 40 && found.empty(); ++round) {
      std::ranges::shuffle(order, random);
      for (const auto id : order) found = found.empty() ? launch(detector, id) : found;
      if (random() % 2 == 0) launch(detector, ++once);
    }
    ASSERT_EQ(found, members) << "seed " << seed;
  }
}

TEST(LoopDetector, TakesAShortInnerLoopForNoLoopOfItsOwn) {
  LoopDetector detector(false);
  Functions found;
  for (int i = 0; i < 100 && found.empty(); ++i) found = launch(detector, i % 10 == 9 ? 11 : 10);
  EXPECT_EQ(found, (Functions{10, 11}));
}

TEST(LoopDetector, ForgetsFunctionsThatStayAway) {
  LoopDetector detector(false);
  for (graph::FunctionId id = 100; id < 50000; ++id) ASSERT_EQ(launch(detector, id % 3000 == 0 ? 10 : id), Functions());
  EXPECT_EQ(detector.find(101), nullptr);
  EXPECT_NE(detector.find(49999), nullptr);
}

TEST(LoopDetector, TakesASecondLaunchForALoopWhenEager) {
  LoopDetector detector(true);
  for (const graph::FunctionId id : {12, 11, 10}) EXPECT_EQ(launch(detector, id), Functions());
  EXPECT_EQ(launch(detector, 11), (Functions{10, 11}));
}

}  // namespace
}  // namespace reprise::plan
