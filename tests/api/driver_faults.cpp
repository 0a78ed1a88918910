// The driver fails each of its calls in turn. Every run ends in the right result or in an error, and never hangs.
#include <gtest/gtest.h>

#include <climits>
#include <set>

#include "tests/faulty_driver/controls.hpp"
#include "tests/support/process.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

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
  if (ranElsewhere({"REPRISE_LOG=info"})) return;
  cl_program program = rig().build(loopSource());
  // A fault may end a loop's fusion, so each meets a new queue's loop.
  const auto setUp = [&] {
    rig().queue = rig().newQueue();
    runUntilFused(rig(), program);
    return [&] { return runHostLoop(rig(), program, 300); };
  };
  // A fused run has one launch, and its place among the calls depends on timing, so a sweep can miss it.
  std::set<std::string> failed;
  for (int sweep = 0; sweep < 10 && !failed.contains("clEnqueueNDRangeKernel"); ++sweep) {
    failed = failEachCall(setUp, /*stride=*/1, /*mostCalls=*/40);
  }
  EXPECT_TRUE(failed.contains("clEnqueueNDRangeKernel"));
}

INSTANTIATE_TEST_SUITE_P(Faults, DriverFaults, testing::Bool(),
                         [](const auto& lasting) { return lasting.param ? "Lasting" : "Single"; });

}  // namespace
}  // namespace reprise::test
