// The forms that the executor takes on other devices, run on PoCL. tests/support/forms has them.
#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <regex>
#include <thread>

#include "tests/support/forms.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

cl_program program() { return rig().buildNested(readFile(sourcePath("tests/api/executor_forms/kernels.cl"))); }

bool ranIn(const std::string& form) {
  return rerunWith({executorForm(form), "REPRISE_LOG=debug", "REPRISE_MEMORY=256K"}).has_value();
}

struct Steps {
  unsigned long all = 0;
  unsigned long onGrid = 0;
  unsigned long waves = 0;
};

Steps run(cl_kernel kernel, size_t items) {
  const std::string messages = messagesDuring([&] { rig().run(kernel, {items}); });
  std::smatch found;
  if (!std::regex_search(messages, found, std::regex(R"((\d+) steps, (\d+) of them on the grid and (\d+) as waves)"))) {
    throw std::runtime_error("the layer has only said: " + messages);
  }
  return {std::stoul(found[1]), std::stoul(found[2]), std::stoul(found[3])};
}

// `launches` is even.
Steps expectChain(cl_uint items, cl_uint group, cl_uint launches, cl_uint period) {
  Words words(items);
  std::iota(words.begin(), words.end(), 1);
  const Buffer a = rig().buffer(words), b = rig().zeros(items);
  const Steps steps = run(kernelOf(program(), "chain", a, b, items, group, launches, period), 1);
  for (cl_uint n = 0; n < launches; ++n) {
    const Words from = words;
    for (cl_uint i = 0; i < items; ++i) {
      const cl_uint first = i - i % group, end = std::min(first + group, items);
      words[i] = n % period == period - 1 ? from[end - 1 - i % group] + i / group
                                          : from[i] * 3 + from[(i + items / 2 + 1) % items];
    }
  }
  EXPECT_TRUE(rig().read(a) == words) << items << " work-items in groups of " << group;
  return steps;
}

Steps expectFan(cl_uint parents, cl_uint count) {
  Words expected(size_t{parents} * count);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = 1 + i % count % 3;
  const Buffer hits = rig().zeros(expected.size());
  const Steps steps = run(kernelOf(program(), "fan", hits, count), parents);
  EXPECT_TRUE(rig().read(hits) == expected) << parents << " parents of " << count;
  return steps;
}

Steps expectPlanes(cl_uint across, cl_uint down, cl_uint count, cl_uint iterations) {
  Words expected(size_t{across} * down * count);
  std::iota(expected.begin(), expected.end(), 0);
  for (cl_uint& value : expected) {
    for (cl_uint i = 0; i < iterations; ++i) value = value * value + i;
  }
  const Buffer out = rig().zeros(expected.size());
  const Steps steps = run(kernelOf(program(), "planes", out, across, down, count, iterations), 1);
  EXPECT_TRUE(rig().read(out) == expected) << count << " planes of " << across << " by " << down;
  return steps;
}

cl_program levelsProgram() { return rig().buildNested(readFile(sourcePath("tests/api/executor_forms/levels.cl"))); }

Steps expectLevels(cl_uint children, cl_uint width, cl_uint period, cl_uint levels) {
  const Buffer total = rig().buffer(Words{1}), sum = rig().zeros(1);
  const Steps steps =
      run(kernelOf(levelsProgram(), "levels", total, sum, children, width, period, levels, cl_uint{0}), 1);
  cl_uint expected = 3;
  for (cl_uint level = 0; level < levels; ++level) {
    expected = expected * 3 + width * (children * expected + children * (children - 1) / 2);
  }
  EXPECT_EQ(rig().read(total)[0], expected) << children << " children of " << width << ", period " << period;
  return steps;
}

// With a fourth child, the next level waits through a join.
TEST(TeamsForm, RunsManyLevelsOfSmallChildrenInOneStep) {
  if (ranIn("teams")) return;
  constexpr cl_uint kLevels = 600;
  for (const cl_uint children : {1, 2, 3, 4, 5}) {
    EXPECT_LT(expectLevels(children, 2, kLevels + 1, kLevels).all, kLevels) << children;
    for (const cl_uint width : {1, 4, 40}) expectLevels(children, width, 3, 20);
  }
}

TEST(TeamsForm, DrainsTheArenaInASequence) {
  if (ranIn("teams")) return;
  constexpr cl_uint kLeaves = 6000, kOne = 1, kLevels = 3;
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const Buffer total = rig().zeros(1), sum = rig().zeros(1);
    const Kernel kernel = kernelOf(levelsProgram(), "levels", total, sum, kOne, kOne, kLevels + 1, kLevels, kLeaves);
    const Event event = rig().launch(kernel, {1});
    if (clFinish(rig().queue) != CL_SUCCESS) continue;
    EXPECT_EQ(rig().read(sum)[0], kLeaves);
    return;
  }
  FAIL() << "the budget always ran out";
}

// The starter lacks pipelines and chains on the grid. The full executor takes over from it in the background.
TEST(StarterForm, GivesTheSameResultsUntilItIsReplaced) {
  const ScratchFolder folder;
  writeFile(folder / "form.cl", "// wantsStarter = 1\n" + readFile(sourcePath("tests/support/forms/teams.cl")));
  if (rerunWith({"_REPRISE_TEST_TRAITS=" + (folder / "form.cl"), "REPRISE_LOG=debug", "REPRISE_MEMORY=256K"})) return;
  expectChain(16, 4, 20, 7);
  expectFan(3000, 4);
  expectPlanes(300, 7, 3, 200);
  constexpr cl_uint kLaunches = 40;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(3);
  while (expectChain(4000, 8, kLaunches, 3).all >= kLaunches && !HasFailure()) {
    ASSERT_LT(std::chrono::steady_clock::now(), deadline) << "the starter still runs";
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

TEST(TeamsForm, RunsSmallChainsInOneGroup) {
  if (ranIn("teams")) return;
  // Launches without a barrier are pipelined, in runs that end on each team.
  for (const cl_uint period : {1, 2, 6, 7, 8, 9, 1000}) {
    for (const cl_uint group : {1, 2, 4, 6, 16})
      EXPECT_EQ(expectChain(16 / group * group, group, 20, period).waves, 0U);
  }
}

TEST(TeamsForm, RunsLargeLaunchesOnTheGrid) {
  if (ranIn("teams")) return;
  for (const cl_uint group : {2, 8, 16}) {
    const Steps steps = expectChain(40000, group, 6, 3);
    EXPECT_GT(steps.onGrid, 0U);
    EXPECT_EQ(steps.waves, 0U);
  }
  expectChain(1002, 4, 6, 2);
  EXPECT_GT(expectFan(3000, 4).onGrid, 0U);
  expectPlanes(300, 7, 3, 200);
}

// The grid runs the children while their parent waits for slots. That takes a second group, which may start late.
TEST(TeamsForm, DrainsTheArenaForOneProducer) {
  if (ranIn("teams")) return;
  constexpr cl_uint kChildren = 6000;
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const Buffer hits = rig().zeros(kChildren);
    const Event event = rig().launch(kernelOf(program(), "fan", hits, kChildren), {1});
    if (clFinish(rig().queue) != CL_SUCCESS) continue;
    const Words words = rig().read(hits);
    for (cl_uint n = 0; n < kChildren; ++n) ASSERT_EQ(words[n], 1 + n % 3) << n;
    return;
  }
  FAIL() << "the budget always ran out";
}

TEST(ManyLanesForm, RunsWavesWith32BitAtomics) {
  if (ranIn("many_lanes")) return;
  EXPECT_EQ(expectChain(8, 8, 20, 3).waves, 0U);
  EXPECT_GT(expectChain(40000, 8, 6, 3).waves, 0U);
  expectChain(1004, 8, 6, 2);
  EXPECT_GT(expectFan(3000, 4).waves, 0U);
  expectPlanes(300, 7, 3, 200);
}

// A kernel of its own takes one launch at a time, where the executor's loops would take all in one wave.
TEST(VectorisedForm, GivesEachHeavyChildItsOwnKernel) {
  if (ranIn("vectorised")) return;
  EXPECT_EQ(expectPlanes(1001, 1, 3, 5000).waves, 3U);
  EXPECT_EQ(expectPlanes(37, 30, 3, 5000).waves, 3U);
}

}  // namespace
}  // namespace reprise::test
