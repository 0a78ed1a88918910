// What the report concludes from given facts and times.
#include "support/report/report.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

namespace reprise::observe {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

LoopFacts& addLoopOf(Facts& facts, const std::vector<std::string>& kernels, std::uint64_t launchesOfEach) {
  for (const auto& name : kernels) facts.kernels[name].launches = launchesOfEach;
  auto& loop = facts.loops.emplace_back();
  loop.kernels = kernels;
  return loop;
}

// A run of one second.
Measurements mostlySpentOn(Use use) {
  Measurements measured;
  measured.seconds.at(static_cast<std::size_t>(Use::BeforeOpenCl)) = 0.03;
  measured.seconds.at(static_cast<std::size_t>(use)) = 0.97;
  return measured;
}

TEST(ReportAnswer, TellsAProgramThatCannotGainWhy) {
  Facts facts;
  facts.kernels["gemm"].launches = 3;
  EXPECT_THAT(answerOf(makeReport(facts, mostlySpentOn(Use::Kernels))),
              ElementsAre(StartsWith("0% of 3 launches fused"), HasSubstr("kernels take 97% of the time"),
                          "There are only 3 launches."));
  EXPECT_THAT(answerOf(makeReport({}, mostlySpentOn(Use::Building))),
              ElementsAre("No kernel was launched.", HasSubstr("building programs takes 97%")));
}

TEST(ReportAnswer, DoesNotBlameTheKernelsForTheCostOfTheirLaunches) {
  Facts facts;
  addLoopOf(facts, {"step"}, 50000).compilations = 1;
  EXPECT_THAT(answerOf(makeReport(facts, mostlySpentOn(Use::Kernels))),
              ElementsAre(StartsWith("0% of"), AllOf(HasSubstr("500 ms"), HasSubstr("still compiling")),
                          HasSubstr("run it again")));
}

TEST(LoopRecord, KeepsAMeasuredVerdictWhileLaunchesShrink) {
  auto& record = loopRecord({"shrinking"}, false);
  for (const auto verdict : {Verdict::NoFasterBefore, Verdict::TooLong, Verdict::Open}) record.noteVerdict(verdict, 0);
  EXPECT_EQ(record.facts().verdict, Verdict::NoFasterBefore);
}

TEST(ReportAnswer, SaysWhatWasSavedOrLostAndOnWhatGrounds) {
  Facts facts;
  auto& loop = addLoopOf(facts, {"step"}, 1000);
  loop.fused["live"] = 990;
  EXPECT_THAT(answerOf(makeReport(facts, {})),
              ElementsAre(StartsWith("99% of 1000 launches fused, which saved about 2.0 ms, assuming")));
  loop.compared = 990;
  loop.savedNanoseconds = -4e6;
  EXPECT_THAT(answerOf(makeReport(facts, {})), ElementsAre(testing::EndsWith("lost about 4.0 ms.")));
}

TEST(ReportLoops, AreWholeAndOrderedByTheTimeAtStake) {
  Facts facts;
  addLoopOf(facts, {"a"}, 100).fused["live"] = 10;
  addLoopOf(facts, {"a", "b"}, 100).fused["live"] = 20;
  addLoopOf(facts, {"recalled"}, 0).isRemembered = true;
  addLoopOf(facts, {"c"}, 900).obstacles = {{Gain::Fusing, "c", "it calls printf"}};
  const auto report = makeReport(facts, {});
  ASSERT_EQ(report.loops.size(), 2U);
  EXPECT_THAT(report.loops[0].causes.at(0).remedy, HasSubstr("take printf out"));
  EXPECT_THAT(report.loops[1].kernels, ElementsAre("a", "b"));
  EXPECT_EQ(std::pair(report.launches, report.fused), std::pair(1100UL, 30UL));
}

TEST(ReportLoops, ShowWhatWasMergedAndWhatPreventedIt) {
  auto& record = loopRecord({"b", "a\"\xff", "b"}, true);
  record.replayed.add(100);
  record.noteFused("new backend", 100, 100, {3000, 1000});
  record.merged.add(60);
  record.overlapped.add(20);
  for (int i = 0; i < 2; ++i) record.noteObstacle({Gain::Merging, "b", "it reads a neighbour", "split it"});
  const auto report = makeReport({{}, {record.facts()}, ""}, {});
  EXPECT_THAT(textOf(report), AllOf(HasSubstr("60 were merged and 20 overlapped"),
                                    HasSubstr("saved about 200 us; by backend: new backend 100"),
                                    HasSubstr("not merged: kernel 'b': it reads a neighbour\n    remedy: split it")));
  const auto loop = nlohmann::json::parse(jsonOf(report)).at("loops").at(0);
  EXPECT_EQ(loop.at("kernels"), nlohmann::json({"a\"\uFFFD", "b"}));
  EXPECT_EQ(loop.at("causes").size(), 1U);
}

TEST(ReportLoops, DoNotMultiplyADisturbedTimingOfTheDriver) {
  auto& record = loopRecord({"disturbed"}, false);
  record.noteFused("live", 1000, 1000, {5e6, 1000});
  EXPECT_DOUBLE_EQ(record.facts().savedNanoseconds, 23e6);
}

TEST(ReportLoops, NameTheCallThatIsInTheWay) {
  Facts facts;
  addLoopOf(facts, {"a"}, 500).obstacles = {{Gain::Fusing, "", "commands that cannot be fused keep interrupting it"}};
  Measurements measured;
  measured.calls = {{"clSetKernelArg", Use::OtherCalls, 900}, {"clEnqueueReadImage", Use::Transfers, 500}};
  EXPECT_THAT(makeReport(facts, measured).loops.at(0).causes.at(0).remedy,
              testing::EndsWith("calls clEnqueueReadImage 500 times"));
}

// As on a GPU, where enqueue calls return at once.
TEST(ReportTimes, GoToWhatAWaitWasFor) {
  CallTimes times;
  times.noteTransfer(4'000'000, false);
  times.noteCall("clEnqueueWriteBuffer", 0ms);
  times.noteCall("clFinish", 20ms);
  times.noteCall("clEnqueueNDRangeKernel", 5us);
  times.noteTransfer(40'000'000, true);
  times.noteCall("clEnqueueReadBuffer", 510ms);
  times.noteTransfer(4, true);
  times.noteCall("clEnqueueReadBuffer", 3ms);
  times.noteCall("clBuildProgram", 70ms);
  const auto spentOn = [&](Use use) { return times.seconds().at(static_cast<std::size_t>(use)); };
  EXPECT_NEAR(spentOn(Use::Kernels), 0.5, 1e-4);
  EXPECT_NEAR(spentOn(Use::Transfers), 0.033, 1e-4);
  EXPECT_NEAR(spentOn(Use::Building), 0.07, 1e-4);
}

}  // namespace
}  // namespace reprise::observe
