// What happens to real processes: threads, forks, signals, shared and broken caches, and very long runs.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <future>
#include <list>
#include <thread>

#include "tests/support/fusion.hpp"
#include "tests/support/process.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;

void expectBothKindsOfWork() {
  EXPECT_TRUE(runChain(rig(), nested(), 1000));
  EXPECT_TRUE(runHostLoop(rig(), rig().build(loopSource()), 1000));
}

// Returns once the device is busy with it.
Event startEndlessChain() {
  expectBothKindsOfWork();
  Event chain = rig().launch(kernelOf(nested(), "endless", rig().zeros(1)), {1});
  check(clFlush(rig().queue));
  std::this_thread::sleep_for(200ms);
  EXPECT_GT(statusOf(chain), CL_COMPLETE);
  return chain;
}

TEST(Survival, EightThreadsWithAQueueEach) {
  cl_program chain = nested(), loop = rig().build(loopSource());
  std::vector<std::future<bool>> threads(8);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      const Rig own = rig().withOwnQueue();
      bool right = true;
      for (int turn = 0; turn < 5; ++turn) right = right && runChain(own, chain, 500) && runHostLoop(own, loop, 200);
      return right;
    });
  }
  for (auto& thread : threads) EXPECT_TRUE(thread.get());
}

TEST(Survival, EightThreadsOnOneQueue) {
  cl_program chain = nested(), loop = rig().build(loopSource());
  std::vector<std::future<bool>> threads(8);
  for (auto& thread : threads) {
    thread =
        std::async(std::launch::async, [&] { return runChain(rig(), chain, 500) && runHostLoop(rig(), loop, 500); });
  }
  for (auto& thread : threads) EXPECT_TRUE(thread.get());
}

// No driver serves a forked child. But the child has none of the layer's threads, so its exit must not wait for them.
TEST(Survival, AForkedChildExitsAndTheParentGoesOn) {
  if (rerunWith({})) return;
  expectBothKindsOfWork();
  const Buffer state = rig().zeros(1);
  const Event pending = rig().launch(kernelOf(nested(), "descend", state, 0U, 100000U), {1});
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    std::exit(42);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 42) << "wait status " << status;
  EXPECT_EQ(finalStatus(pending), CL_COMPLETE);
  expectBothKindsOfWork();
}

TEST(Survival, CtrlCEndsAnEndlessChain) {
  if (isRerun()) {
    // A shell's background job starts with this signal ignored.
    std::signal(SIGINT, SIG_DFL);
    const Event chain = startEndlessChain();
    std::puts("@waiting");
    std::fflush(stdout);
    FAIL() << "the endless chain ended with " << finalStatus(chain);
  }
  Process child(rerunCommand());
  for (int turn = 0; turn < 3000 && child.outSoFar().find("@waiting") == std::string::npos; ++turn) {
    std::this_thread::sleep_for(50ms);
  }
  child.signal(SIGINT);
  const Finished end = child.wait(30);
  EXPECT_THAT(end.out, testing::HasSubstr("@waiting"));
  EXPECT_EQ(end.status, 128 + SIGINT) << end.out << end.err;
}

// This is also how Ctrl-C ends a Python program.
TEST(Survival, ExitEndsAnEndlessChain) {
  if (isRerun()) {
    startEndlessChain();
    return;
  }
  const Finished end = Process(rerunCommand()).wait(120);
  EXPECT_EQ(end.status, 0) << end.out << end.err;
}

TEST(Survival, ACacheFolderThatCannotBeMade) {
  const ScratchFolder folder;
  writeFile(folder / "file", "");
  if (rerunWith({"REPRISE_CACHE=" + (folder / "file/cache")})) return;
  expectBothKindsOfWork();
}

TEST(Survival, EightProcessesShareACacheThatIsThenDamaged) {
  if (isRerun()) return expectBothKindsOfWork();
  // The driver's own cache is filled first, so that it does not compile the same thing eight times.
  expectBothKindsOfWork();
  const ScratchFolder cache;
  const Environment environment{"REPRISE_CACHE=" + cache.path()};
  std::list<Process> ranks;
  for (int rank = 0; rank < 8; ++rank) ranks.emplace_back(rerunCommand(), environment);
  for (Process& rank : ranks) {
    const Finished end = rank.wait();
    EXPECT_EQ(end.status, 0) << end.out << end.err;
  }

  int entries = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(cache.path())) {
    if (!entry.is_regular_file()) continue;
    std::filesystem::resize_file(entry, entry.file_size() / 2);
    ++entries;
  }
  EXPECT_GT(entries, 0);
  rerunWith(environment);
}

// `work` makes a million launches. A leak of two bytes for each would show in most of the steps, unlike a backlog that
// reaches its bound for the first time.
void expectFlatMemory(const std::function<bool()>& work) {
  ASSERT_TRUE(work());
  std::vector<std::int64_t> steps(9);
  for (auto& growth : steps) {
    const std::size_t before = residentBytes();
    ASSERT_TRUE(work());
    growth = static_cast<std::int64_t>(residentBytes() - before);
  }
  std::ranges::sort(steps);
  EXPECT_LT(steps[3], 2'000'000) << testing::PrintToString(steps);
}

TEST(Survival, TenMillionChildrenLeaveMemoryFlat) {
  if (rerunWith({"REPRISE_MEMORY=16M"})) return;
  expectFlatMemory([] { return runChain(rig(), nested(), 1000000); });
}

TEST(Survival, TenMillionHostLaunchesLeaveMemoryFlat) {
  if (ranOn({"interpreter"})) return;
  expectFused(9000000, [] { expectFlatMemory([] { return runHostLoop(rig(), rig().build(loopSource()), 500000); }); });
}

TEST(Survival, TenMillionLiveLaunchesLeaveMemoryFlat) {
  if (ranOn({"live"})) return;
  expectFused(9000000, [] { expectFlatMemory([] { return runHostLoop(rig(), rig().build(loopSource()), 500000); }); });
}

}  // namespace
}  // namespace reprise::test
