// A first run, on a device that hides launches, and where opening a context stalls other processes.
#include <filesystem>

#include "tests/support/forced_loop.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;

// The compiler's first entry in the cache says that it has started.
std::ptrdiff_t cacheEntries(const std::string& cache) {
  return std::ranges::count_if(std::filesystem::recursive_directory_iterator(cache),
                               [](const auto& entry) { return entry.path().extension() == ".entry"; });
}

constexpr const char* kCompilerCall = "in another process";

bool compilerWasCalled() { return readFile("/proc/self/fd/2").find(kCompilerCall) != std::string::npos; }

TEST(FirstRun, KeepsTheCompilerOffTheDeviceUntilAShortProgramHasEnded) {
  if (!isRerun()) {
    const ScratchFolder cache;
    rerunWithStall(cache, 100'000);
    const auto atExit = std::stol(readFile(cache / "entries"));
    EXPECT_TRUE(comesTrue([&] { return cacheEntries(cache.path()) > atExit; }));
    EXPECT_TRUE(comesTrue([&] { return holdsText(cache, "passed"); })) << "the self-test is its last step";
    return;
  }
  const std::string cache = std::getenv("REPRISE_CACHE");
  Stirring loop;
  loop.run(1);
  const auto before = cacheEntries(cache);
  ASSERT_TRUE(comesTrue([&] { return loop.run(), compilerWasCalled(); }));
  std::this_thread::sleep_for(500ms);
  EXPECT_EQ(cacheEntries(cache), before);
  EXPECT_TRUE(loop.isRight());
  writeFile(cache + "/entries", std::to_string(before));
}

TEST(FirstRun, IsFusedOnceItHasLastedLongEnough) {
  if (!isRerun()) {
    rerunWithStall(ScratchFolder(), 30);
    return;
  }
  Stirring loop;
  EXPECT_TRUE(comesTrue([&] { return launchesFusedIn(messagesDuring([&] { loop.run(); }), "live") != 0; }));
  EXPECT_TRUE(loop.isRight());
}

TEST(FirstRun, FusesALongRunThatNeverWaitsOnceItHasLastedLongEnough) {
  if (!isRerun()) {
    rerunWithStall(ScratchFolder(), 1);
    return;
  }
  Stirring loop;
  const auto longRun = [&] {
    loop.launchMany(3000);
    EXPECT_TRUE(loop.isRight());
  };
  EXPECT_TRUE(comesTrue([&] { return launchesFusedIn(messagesDuring(longRun)) != 0; }));
}

// It is inlined first, unless the machine is too busy for the device to keep up.
TEST(FirstRun, FusesAHostBoundLoopWithMuchWorkAhead) {
  if (!isRerun()) {
    rerunWithStall(ScratchFolder(), 4, "auto");
    return;
  }
  Stirring loop;
  for (int i = 0; i < 400; ++i) {
    loop.launch();
    const auto end = std::chrono::steady_clock::now() + 40us;
    while (std::chrono::steady_clock::now() < end) std::this_thread::yield();
  }
  const auto longRun = [&] {
    loop.launchMany(100'000);
    EXPECT_TRUE(loop.isRight());
  };
  EXPECT_TRUE(comesTrue([&] { return launchesFusedIn(messagesDuring(longRun)) != 0; }));
  longRun();
}

TEST(FirstRun, IsPreparedForEvenIfItEndsBeforeTheCompilerIsStarted) {
  if (!isRerun()) {
    const ScratchFolder cache;
    // On a busy machine, one run may look too slow to be worth compiling for.
    const auto run = [&] { return rerunWithStall(cache, 100'000, "live", false); };
    ASSERT_TRUE(comesTrue([&] { return run().find(kCompilerCall) != std::string::npos; }));
    EXPECT_TRUE(comesTrue([&] { return holdsText(cache, "passed"); }));
    return;
  }
  Stirring loop;
  loop.run(130);
  EXPECT_TRUE(loop.isRight());
}

// Buffers come and go, so a new one often has the handle of the one before.
TEST(FirstRun, GivesTheDriverEachHeldBackLaunchWithItsOwnArgumentsAndEndsEachEvent) {
  if (!isRerun()) {
    const ScratchFolder cache;
    rerunWithStall(cache, 100'000);
    return;
  }
  Stirring loop;
  const auto isHeldBack = [&] { return driverCounts().latestQueue != rig().queue.get(); };
  ASSERT_TRUE(comesTrue([&] { return loop.launchMany(1000), loop.isRight() && isHeldBack(); }));
  for (size_t round = 0; round < 20; ++round) {
    setArgument(loop.kernel, 0, loop.words = rig().zeros(Stirring::kWords));
    loop.expected = 0;
    std::vector<Event> events(600);
    for (Event& event : events) loop.launch(rig().queue, event.out());
    const size_t awaited = round * 29;
    ASSERT_EQ(finalStatus(events[awaited]), CL_COMPLETE);
    for (size_t i = 0; i < awaited; ++i) ASSERT_EQ(statusOf(events[i]), CL_COMPLETE);
    ASSERT_TRUE(loop.isRight());
    for (const Event& event : events) ASSERT_EQ(statusOf(event), CL_COMPLETE);
    loop.words = {};
  }
}

}  // namespace
}  // namespace reprise::test
