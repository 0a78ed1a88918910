// The live kernel in a process that idles, forks, exits, is interrupted, or runs again.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "tests/support/forced_loop.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// Each other thread's state, and how often the layer's have been switched out. A sanitizer's own thread never rests.
std::string activityOfOtherThreads() {
  std::string activity;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    if (thread.path().filename() == std::to_string(gettid())) continue;
    std::istringstream status(readFile(thread.path() / "status"));
    const bool isLayers = readFile(thread.path() / "comm").starts_with("reprise-");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("State:") || (isLayers && line.find("ctxt_switches") != std::string::npos)) activity += line;
    }
  }
  return activity;
}

TEST(LiveKernel, LeavesAnIdleProgramAsleep) {
  if (rerunWith(forcedOn("live"))) return;
  Stirring loop;
  expectFusedBy("live", [&] { loop.run(); });
  const long launches = driverCounts().layerLaunches;
  EXPECT_TRUE(comesTrue([] {
    const std::string before = activityOfOtherThreads();
    std::this_thread::sleep_for(200ms);
    return activityOfOtherThreads() == before && before.find("running") == std::string::npos;
  })) << activityOfOtherThreads();
  EXPECT_THAT(activityOfOtherThreads(), HasSubstr("ctxt_switches"));
  EXPECT_EQ(driverCounts().layerLaunches, launches);

  expectFusedBy("live", [&] { loop.run(); });
  EXPECT_GT(driverCounts().layerLaunches, launches);
  EXPECT_TRUE(loop.isRight());
}

TEST(LiveKernel, GoesOnWhileForkedChildrenExit) {
  if (rerunWith(forcedOn("live"))) return;
  Stirring loop;
  loop.run();
  std::fflush(nullptr);
  expectFusedBy("live", [&] {
    for (int i = 0; i < 5; ++i) {
      loop.launchMany(100);
      const pid_t child = fork();
      if (child == 0) {
        alarm(30);
        std::exit(42);
      }
      loop.launchMany(100);
      ASSERT_TRUE(loop.isRight());
      int status = 0;
      ASSERT_EQ(waitpid(child, &status, 0), child);
      ASSERT_EQ(status, W_EXITCODE(42, 0));
    }
  });
}

TEST(LiveKernel, LetsTheProcessExitWithCommandsPending) {
  if (const auto child = rerunWith(forcedOn("live"))) {
    EXPECT_THAT(child->err, HasSubstr("(live)"));
    return;
  }
  Stirring loop;
  loop.run();
  loop.launchMany(200);
  std::exit(0);
}

TEST(LiveKernel, KeepsTheCountOfAQueuesReferences) {
  if (rerunWith(forcedOn("live"))) return;
  Stirring loop;
  const Queue queue = rig().newQueue();
  const auto references = [&] { return info<cl_uint>(clGetCommandQueueInfo, queue.get(), CL_QUEUE_REFERENCE_COUNT); };
  expectFusedBy("live", [&] { loop.run(80, queue); });
  const cl_uint before = references();
  for (int i = 0; i < 10; ++i) loop.run(1, queue), check(clRetainCommandQueue(queue));
  EXPECT_EQ(references(), before + 10);
  for (int i = 0; i < 10; ++i) check(clReleaseCommandQueue(queue));
  EXPECT_EQ(references(), before);
  loop.run(1, queue);
  EXPECT_TRUE(loop.isRight());
}

TEST(LiveKernel, EndsWithCtrlC) {
  if (isRerun()) {
    // A shell's background job starts with this signal ignored.
    std::signal(SIGINT, SIG_DFL);
    Stirring loop;
    loop.run();
    std::puts("@looping");
    std::fflush(stdout);
    for (;;) loop.run();
  }
  Process child(rerunCommand(), forcedOn("live"));
  ASSERT_TRUE(comesTrue([&] { return child.outSoFar().find("@looping") != std::string::npos; }));
  child.signal(SIGINT);
  const Finished end = child.wait(30);
  EXPECT_EQ(end.status, 128 + SIGINT);
  EXPECT_THAT(end.err, HasSubstr("(live)"));
}

// Forced loops are not remembered. This one stops at its first fused period, before the tuner can have a verdict.
void runUntilFirstLivePeriod() {
  Stirring loop;
  if (std::getenv("IS_REMEMBERED") != nullptr) {
    ASSERT_TRUE(comesTrue([] { return driverCounts().liveKernelsCreated != 0; })) << "before any launch";
  }
  const auto period = [&] {
    loop.launchMany(40);
    ASSERT_TRUE(loop.isRight());
  };
  EXPECT_TRUE(comesTrue([&] { return messagesDuring(period).find("(live)") != std::string::npos; }));
}

TEST(LiveKernel, IsReadyBeforeARememberedLoopStartsAndSurvivesADamagedRecord) {
  if (isRerun()) return runUntilFirstLivePeriod();
  const ScratchFolder cache;
  const auto run = [&](const char* expectation) {
    rerunWith(forcedOn("live", {"REPRISE_FUSE", "REPRISE_CACHE=" + cache.path(), expectation}));
  };
  run("IS_REMEMBERED");
  run("IS_REMEMBERED=1");

  int entries = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(cache.path())) {
    if (entry.path().extension() != ".entry") continue;
    std::string bytes = readFile(entry.path());
    bytes[bytes.size() / 2] ^= 1;
    writeFile(entry.path(), bytes);
    ++entries;
  }
  EXPECT_GT(entries, 0);
  run("IS_REMEMBERED");
}

// Such a host never lets a backlog grow, so there is no run to time.
TEST(LiveKernel, TakesTheCommandsOfASlowHostThatNeverWaits) {
  if (rerunWith(forcedOn("live", {"REPRISE_FUSE"}))) return;
  Stirring loop;
  const auto longRun = [&] {
    for (int i = 0; i < 2000; ++i) {
      loop.launch();
      for (const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(20);
           std::chrono::steady_clock::now() < end;) {
      }
    }
    ASSERT_TRUE(loop.isRight());
  };
  EXPECT_TRUE(comesTrue([&] { return launchesFusedIn(messagesDuring(longRun), "live") != 0; }));
}

// Each program tests a macro of its own, which costs a probe of the driver before it can be lowered.
TEST(LiveKernel, IsPreparedForTheNextRunOfAProgramThatEndsAtOnce) {
  if (isRerun()) {
    std::vector<Kernel> kernels;
    const Buffer word = rig().zeros(1);
    for (const std::string macro : {"FIRST", "SECOND", "THIRD"}) {
      const auto source = "#ifndef " + macro + "\nkernel void count(global uint* word) { ++*word; }\n#endif\n";
      kernels.push_back(kernelOf(rig().build(source), "count", word));
    }
    if (std::getenv("IS_FIRST") == nullptr) {
      ASSERT_TRUE(comesTrue([] { return driverCounts().liveKernelsCreated != 0; })) << "before any launch";
      return;
    }
    EXPECT_TRUE(comesTrue([&] {
      for (std::size_t i = 0; i < 120; ++i) rig().launch(kernels[i % kernels.size()], {1});
      check(clFinish(rig().queue));
      return readFile("/proc/self/fd/2").find("in another process") != std::string::npos;
    }));
    return;
  }
  const ScratchFolder cache;
  const auto run = [&](const char* which) {
    return rerunWith(forcedOn("live", {"REPRISE_FUSE", "REPRISE_CACHE=" + cache.path(), which}));
  };
  run("IS_FIRST=1");
  ASSERT_TRUE(comesTrue([&] { return holdsText(cache, "passed"); })) << "the self-test is the last step";
  EXPECT_THAT(run("IS_FIRST").value_or(Finished()).err, testing::Not(HasSubstr("running the")));
}

}  // namespace
}  // namespace reprise::test
