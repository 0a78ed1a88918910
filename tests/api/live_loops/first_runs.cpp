// A first run, on a device where opening a context stalls other processes.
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

bool compilerWasCalled() { return readFile("/proc/self/fd/2").find("in another process") != std::string::npos; }

void rerunWithStall(const ScratchFolder& cache, int milliseconds) {
  writeFile(cache / "traits", "// contextStallMilliseconds = " + std::to_string(milliseconds) + "\n");
  rerunWith(
      forcedOn("live", {"REPRISE_FUSE", "REPRISE_CACHE=" + cache.path(), "_REPRISE_TEST_TRAITS=" + cache / "traits"}));
}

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
  if (!isRerun()) return rerunWithStall(ScratchFolder(), 30);
  Stirring loop;
  EXPECT_TRUE(comesTrue([&] { return launchesFusedIn(messagesDuring([&] { loop.run(); }), "live") != 0; }));
  EXPECT_TRUE(loop.isRight());
}

}  // namespace
}  // namespace reprise::test
