// No state of the cache's folder gives a wrong value or an error.
#include "support/disk_cache.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <thread>

#include "tests/support/paths.hpp"

namespace reprise {
namespace {

namespace fs = std::filesystem;

constexpr Bytes kRoom = 1 << 20;

Digest key(int number) { return digest({std::to_string(number)}); }
std::string value(int number, std::size_t size = 1000) { return std::string(size, static_cast<char>('a' + number)); }

pid_t startProcess(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  return child;
}

bool succeeds(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

class Cache : public testing::Test {
 protected:
  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(cache.folder()), {}}; }
  [[nodiscard]] Bytes bytesUsed() const {
    Bytes total = 0;
    for (const auto& file : files()) total += fs::file_size(file);
    return total;
  }

  test::ScratchFolder root;
  DiskCache cache{root / "below/cache", kRoom};
};

TEST_F(Cache, KeepsValuesForLaterProcesses) {
  EXPECT_EQ(cache.find(key(1)), std::nullopt);
  cache.store(key(1), value(1));
  cache.store(key(2), "");
  const DiskCache later(root / "below/cache", kRoom);
  EXPECT_EQ(later.find(key(1)), value(1));
  EXPECT_EQ(later.find(key(2)), "");
}

TEST_F(Cache, IsOffAtSizeZero) {
  const DiskCache off(root.path(), 0);
  off.store(key(1), value(1));
  EXPECT_EQ(off.find(key(1)), std::nullopt);
  EXPECT_TRUE(fs::is_empty(root.path()));
}

TEST_F(Cache, DropsTheLeastRecentlyUsed) {
  for (int number = 0; number < 10; ++number) {
    cache.store(key(number), value(number, kRoom / 4));
    for (const auto& file : files()) fs::last_write_time(file, fs::last_write_time(file) - std::chrono::minutes(1));
    EXPECT_TRUE(cache.find(key(0)));
    EXPECT_LE(bytesUsed(), kRoom);
  }
  EXPECT_TRUE(cache.find(key(9)) && cache.find(key(8)));
  EXPECT_FALSE(cache.find(key(7)));
}

TEST_F(Cache, ReachesItsBoundInSmallStepsAndKeepsWhatIsInUse) {
  // As an earlier release leaves them, with no tally.
  constexpr int kOld = 6000, kBound = 1000;
  const DiskCache large(root.path(), Bytes{kBound} * 4096);
  large.store(key(0), value(0));
  for (int i = 0; i < kOld; ++i) {
    const auto file = large.folder() / (std::to_string(i) + ".entry");
    test::writeFile(file, "old");
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
  const auto count = [&] { return std::distance(fs::directory_iterator(large.folder()), {}); };
  large.store(key(1), value(1));
  EXPECT_GT(count(), kOld) << "the store has looked at more files than the bound holds";
  for (int number = 2; number < 200; ++number) large.store(key(number), value(number));
  EXPECT_NEAR(count(), kBound, kBound * 0.02);
  int kept = 0;
  for (int number = 0; number < 200; ++number) kept += large.find(key(number)) ? 1 : 0;
  EXPECT_GE(kept, 195);
}

TEST_F(Cache, IgnoresDamagedAndMisplacedEntries) {
  cache.store(key(1), value(1));
  const auto file = files().at(0);
  const auto whole = test::readFile(file);
  for (const auto& damaged : {std::string(), whole.substr(0, 9), whole.substr(0, 500), whole + "b"}) {
    test::writeFile(file, damaged);
    EXPECT_EQ(cache.find(key(1)), std::nullopt);
  }
  cache.store(key(1), value(1));
  EXPECT_EQ(cache.find(key(1)), value(1));
  fs::rename(file, cache.folder() / (key(2).hex() + ".entry"));
  EXPECT_EQ(cache.find(key(2)), std::nullopt);
}

TEST_F(Cache, IsPrivateAndTrustsNothingThatOthersCanWrite) {
  const mode_t mask = umask(0);
  cache.store(key(1), value(1));
  umask(mask);
  for (const auto& path : {cache.folder(), files().at(0)}) {
    const auto permissions = fs::status(path).permissions();
    EXPECT_EQ(permissions & (fs::perms::group_all | fs::perms::others_all), fs::perms::none) << path;
    fs::permissions(path, permissions | fs::perms::others_write);
    EXPECT_EQ(cache.find(key(1)), std::nullopt) << path;
    fs::permissions(path, permissions);
    EXPECT_EQ(cache.find(key(1)), value(1));
  }
}

TEST_F(Cache, ServesWhatItHasFromAReadOnlyFolder) {
  fs::permissions(root.path(), fs::perms::all);
  EXPECT_TRUE(succeeds(startProcess([&] {
    constexpr uid_t kNobody = 65534;  // Permissions do not bind root.
    if (geteuid() == 0 && setuid(kNobody) != 0) return false;
    const DiskCache own(root.path(), kRoom);
    own.store(key(1), value(1));
    fs::permissions(own.folder(), fs::perms::owner_read | fs::perms::owner_exec);
    own.store(key(2), value(2));
    const bool right = own.find(key(1)) == value(1) && !own.find(key(2));
    fs::permissions(own.folder(), fs::perms::owner_all);
    return right;
  })));
}

TEST_F(Cache, KeepsTheOldEntryWhenTheNewOneDoesNotFit) {
  cache.store(key(1), value(1));
  EXPECT_TRUE(succeeds(startProcess([&] {
    const rlimit quota{2000, 2000};
    setrlimit(RLIMIT_FSIZE, &quota);
    cache.store(key(1), value(2, 5000));
    return true;
  })));
  EXPECT_EQ(cache.find(key(1)), value(1));
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(Cache, SurvivesWritersThatAreKilled) {
  const auto large = value(1, kRoom / 3);
  for (int turn = 0; turn < 30; ++turn) {
    const pid_t writer = startProcess([&]() -> bool {
      for (;;) cache.store(key(1), large);
    });
    std::this_thread::sleep_for(std::chrono::microseconds(2000 + (137 * turn)));
    kill(writer, SIGKILL);
    EXPECT_FALSE(succeeds(writer));
    EXPECT_TRUE(cache.find(key(1)).value_or(large) == large);
  }
  cache.store(key(1), large);
  EXPECT_TRUE(cache.find(key(1)) == large);
  EXPECT_LE(bytesUsed(), kRoom);
}

TEST_F(Cache, IsSharedByEightProcessesThatOverfillIt) {
  std::vector<pid_t> ranks(8);
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    ranks[rank] = startProcess([&] {
      int found = 0;
      for (int turn = 0; turn < 100; ++turn) {
        const int number = (turn * (rank + 1)) % 13;
        const auto expected = value(number, kRoom / 10);
        const auto cached = cache.find(key(number));
        if (cached && *cached != expected) return false;
        found += cached ? 1 : 0;
        cache.store(key(number), expected);
      }
      return found > 0;
    });
  }
  for (const pid_t rank : ranks) EXPECT_TRUE(succeeds(rank));
}

}  // namespace
}  // namespace reprise
