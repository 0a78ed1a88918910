// The driver fails each of its calls in turn. Every run ends in the right result or in an error, and never hangs.
#include <gmock/gmock.h>

#include <climits>
#include <set>

#include "tests/faulty_driver/controls.hpp"
#include "tests/support/fusion.hpp"
#include "tests/support/process.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

// What the faults strike, once the test has been set up; it returns whether its result was right.
using Work = std::function<bool()>;

class DriverFaults : public testing::TestWithParam<bool> {
 protected:
  // A small arena is quick to make.
  static bool ranElsewhere(Environment environment = {}) {
    environment.push_back(onFaultyDriver());
    environment.emplace_back("REPRISE_MEMORY=1M");
    return rerunWith(environment).has_value();
  }

  // Fails the first call, then the second and so on, until the work gets through untouched. After each fault, the same
  // work must succeed. Returns the names of the calls that failed.
  static std::set<std::string> failEachCall(const std::function<Work()>& setUp, long stride = 1,
                                            long mostCalls = LONG_MAX) {
    std::set<std::string> failed;
    for (long call = 0; call < mostCalls; call += stride) {
      const Work work = setUp();
      const char* name = runWithFault(work, call);
      if (!name) break;
      failed.insert(name);
      EXPECT_NO_THROW(EXPECT_TRUE(work())) << "after call " << call << ", " << name << ", failed";
    }
    return failed;
  }

 private:
  static const char* runWithFault(const Work& work, long call) {
    faults().lasting = GetParam();
    faults().callsBeforeFault = call;
    bool reported = false, right = false;
    try {
      right = work();
    } catch (const std::runtime_error&) {
      reported = true;
    }
    // What is still queued may fail too, and the next blocking call then says so.
    clFinish(rig().queue);
    faults().callsBeforeFault = -1;
    const char* name = faults().failed.exchange(nullptr);
    EXPECT_TRUE(right || (reported && name)) << "with call " << call << ", " << (name ? name : "none") << ", failing";
    return name;
  }
};

TEST_P(DriverFaults, WhileBuildingAndFirstLaunching) {
  if (ranElsewhere()) return;
  ASSERT_TRUE(runChain(rig(), rig().buildNested(nestedSource()), 5));
  // A new program has set up nothing yet.
  const auto failed = failEachCall([] {
    return [] {
      const Program program = rig().newProgram(nestedSource());
      check(clBuildProgram(program, 0, nullptr, "-cl-std=CL2.0", nullptr, nullptr));
      return runChain(rig(), program, 5);
    };
  });
  for (const char* call : {"clBuildProgram", "clCreateKernel", "clEnqueueNDRangeKernel"}) {
    EXPECT_TRUE(failed.contains(call)) << call;
  }
}

TEST_P(DriverFaults, WhileANewQueueLaunchesAParent) {
  if (ranElsewhere()) return;
  cl_program program = rig().buildNested(nestedSource());
  ASSERT_TRUE(runChain(rig(), program, 5));
  const auto failed = failEachCall([&] {
    rig().queue = rig().newQueue();
    return [&] { return runChain(rig(), program, 5); };
  });
  EXPECT_TRUE(failed.contains("clCreateBuffer") && failed.contains("clEnqueueNDRangeKernel"));
}

TEST_P(DriverFaults, InAHostLoop) {
  if (ranElsewhere()) return;
  cl_program program = rig().build(loopSource());
  const auto failed = failEachCall([&] { return [&] { return runHostLoop(rig(), program, 300); }; }, /*stride=*/7);
  EXPECT_TRUE(failed.contains("clEnqueueNDRangeKernel"));
}

TEST_P(DriverFaults, InAFusedLoop) {
  if (ranOnEachBackend({onFaultyDriver(), "REPRISE_MEMORY=1M"})) return;
  Work work = [] { return runHostLoop(rig(), rig().build(loopSource()), 100, 0); };
  // A fault may end a loop's fusion, so each meets a new context's loop.
  const auto setUp = [&] {
    rig() = Rig();
    expectFused(100, [&] { EXPECT_TRUE(work()); });
    return work;
  };
  const auto failed = failEachCall(setUp, /*stride=*/1, /*mostCalls=*/60);
  EXPECT_TRUE(failed.contains("clEnqueueNDRangeKernel"));
}

INSTANTIATE_TEST_SUITE_P(Faults, DriverFaults, testing::Bool(),
                         [](const auto& lasting) { return lasting.param ? "Lasting" : "Single"; });

struct Refusal {
  std::string backend;
  cl_uint rounds;  // A short loop goes straight to the live kernel, and a long one through the backlog.
};

std::ostream& operator<<(std::ostream& stream, const Refusal& it) { return stream << it.backend << it.rounds; }

class RefusedFusion : public testing::TestWithParam<Refusal> {
 protected:
  // Any failed call would throw.
  static void runLoop() { EXPECT_TRUE(runHostLoop(rig(), rig().build(loopSource()), GetParam().rounds, 0)); }

  static void expectTheRestUnfused() {
    EXPECT_EQ(launchesFusedIn(messagesDuring(runLoop)), 0);
    EXPECT_EQ(clFinish(rig().queue), CL_SUCCESS);
  }

  static std::string messagesOfRerun() {
    return rerunWith(forcing(GetParam().backend, {onFaultyDriver(), "REPRISE_REPORT=1"})).value().err;
  }
};

TEST_P(RefusedFusion, AtLaunchLeavesTheCommandsToTheDriver) {
  if (!isRerun()) {
    const std::string messages = messagesOfRerun();
    EXPECT_THAT(messages, HasSubstr("the driver refused its fused kernel (" + GetParam().backend + ")"));
    EXPECT_THAT(messages, HasSubstr("  not fused: advance, mirror: the driver refused its fused kernel"));
    return;
  }
  expectFused(GetParam().rounds, runLoop);
  faults().refusesFusedKernels = true;
  runLoop();
  expectTheRestUnfused();
}

TEST_P(RefusedFusion, AtBuildLeavesTheCommandsToTheDriver) {
  if (!isRerun()) {
    const std::string messages = messagesOfRerun();
    EXPECT_THAT(messages, HasSubstr("  not fused: advance, mirror: a fused kernel could not be built"));
    EXPECT_THAT(messages, testing::Not(ContainsRegex("  fused, [0-9]+ launches")));
    return;
  }
  rig().build(loopSource());
  faults().refusesBuilds = true;
  runLoop();
  expectTheRestUnfused();
}

INSTANTIATE_TEST_SUITE_P(Each, RefusedFusion,
                         testing::Values(Refusal{"interpreter", 500}, Refusal{"compiled", 500}, Refusal{"live", 50},
                                         Refusal{"live", 500}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace reprise::test
