// The rest of OpenCL C 2.0: generic pointers, program-scope variables, atomics, work-group functions and pipes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <numeric>
#include <random>

#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

using Ints = std::vector<cl_int>;
using Longs = std::vector<cl_long>;
using testing::ElementsAre;
using testing::UnorderedElementsAreArray;

std::string sourceOf(const std::string& name) { return readFile(sourcePath("tests/api/library/" + name + ".cl")); }
cl_program programOf(const std::string& name) { return rig().buildNested(sourceOf(name)); }

// What one work-group leaves in the kernel's first argument.
template <class... Arguments>
Ints resultsOf(cl_program program, const char* name, size_t items, size_t count, const Arguments&... arguments) {
  const Buffer out = rig().zeros(count);
  rig().run(kernelOf(program, name, out, arguments...), {items}, {items});
  return rig().read<cl_int>(out);
}

Ints countFrom(int first, size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST(GenericPointers, KnowTheirAddressSpace) {
  if (isNative()) GTEST_SKIP() << "Intel's runtime finds a pointer in every address space";
  EXPECT_EQ(resultsOf(programOf("generic"), "queries", 1, 11), (Ints{100, 1, 10, 2, 1, 3, 1, 1, 1, 1, 2}));
}

TEST(GenericPointers, LinkStructsInEverySpace) {
  if (isNative()) GTEST_SKIP() << "Intel's runtime finds a pointer in every address space";
  EXPECT_EQ(resultsOf(programOf("generic"), "list", 1, 9, Local{64}), (Ints{8, 100, 100, 10, 10, 10, 12, 1, 1}));
}

TEST(GenericPointers, ReachBuiltins) {
  EXPECT_EQ(resultsOf(programOf("generic"), "builtins", 1, 12), (Ints{5, 1, 6, 5, 1, 6, 5, 1, 6, 15, 15, 40}));
}

TEST(GenericPointers, OutliveABarrier) {
  EXPECT_EQ(resultsOf(programOf("generic"), "acrossBarrier", 8, 8), (Ints{7, 101, 5, 103, 3, 105, 1, 107}));
}

TEST(GenericPointers, WorkWhenAllPointIntoOneSpace) {
  const std::string source = R"(
    int sum(const int *values, int count) { int total = 0, i; for (i = 0; i < count; ++i) total += values[i]; return total; }
    kernel void k(global int* out) { SPACE int values[2]; values[0] = 3, values[1] = 4; *out = sum(values, 2); })";
  for (const std::string space : {"private", "local", "static"}) {
    EXPECT_THAT(resultsOf(rig().build(source, "-cl-std=CL3.0 -DSPACE=" + space), "k", 1, 1), ElementsAre(7)) << space;
  }
}

TEST(ProgramVariables, StartWithTheirInitialValues) {
  EXPECT_EQ(resultsOf(programOf("variables"), "initialValues", 1, 19),
            (Ints{0, 7, 0, 3, 'b', 1, 4, -5, 3, 9, 7, 1, 31, 21, 1, -4, -6, 0, 12}));
}

TEST(ProgramVariables, AreSharedByKernelsButNotByPrograms) {
  cl_program program = programOf("variables");
  const Kernel add = kernelOf(program, "add", 5);
  for (int i = 0; i < 2000; ++i) rig().launch(add, {1});
  rig().run(kernelOf(program, "takeTickets"), {1000});
  EXPECT_THAT(resultsOf(program, "report", 1, 3), ElementsAre(10010, 2101, 1040));

  const Program twin = rig().newProgram(sourceOf("variables"));
  check(clBuildProgram(twin, 0, nullptr, "-cl-std=CL2.0 ", nullptr, nullptr));
  EXPECT_THAT(resultsOf(twin, "report", 1, 3), ElementsAre(10, 101, 40));
}

TEST(ProgramVariables, MustBeDefined) {
  if (isNative()) GTEST_SKIP() << "the message is the layer's";
  const Program program = rig().newProgram("extern int missing;\nint other;\nkernel void k() { other = missing; }");
  ASSERT_EQ(clBuildProgram(program, 0, nullptr, "-cl-std=CL2.0", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(rig().buildLog(program), testing::HasSubstr("missing"));
}

TEST(Atomics, CountEveryWorkItem) {
  const Buffer tally = rig().zeros(10);
  rig().run(kernelOf(programOf("atomics"), "count", tally), {1024}, {32});
  EXPECT_EQ(rig().read<cl_int>(tally), (Ints{523776, -1023, -1, 255, 0, -1024, std::bit_cast<int>(512.0F), 1, 1, 32}));
}

// What work_group.cl computes for one group's values.
std::vector<Longs> collect(const Ints& values) {
  std::vector<Longs> results;
  cl_long sum = 0, least = INT_MAX;
  for (const cl_long value : values) {
    sum += value;
    results.push_back({std::ranges::max(values), sum * (1L << 33), least, values.back()});
    least = std::min(least, value);
  }
  return results;
}

void expectCollected(bool inChild, cl_uint2 items, cl_uint2 group) {
  constexpr size_t kResults = 4;
  std::mt19937 random(items.s[0]);
  Ints values(items.s[0] * items.s[1]);
  for (cl_int& value : values) value = static_cast<int>(random() % 2001) - 1000;
  std::map<std::pair<size_t, size_t>, Sizes> groups;
  for (size_t i = 0; i < values.size(); ++i)
    groups[{i % items.s[0] / group.s[0], i / items.s[0] / group.s[1]}].push_back(i);
  Longs expected(values.size() * kResults);
  for (const auto& [id, members] : groups) {
    Ints own;
    for (const size_t member : members) own.push_back(values[member]);
    const std::vector<Longs> results = collect(own);
    for (size_t i = 0; i < members.size(); ++i) std::ranges::copy(results[i], &expected[members[i] * kResults]);
  }

  const Buffer in = rig().buffer(values), out = rig().buffer(Longs(expected.size()));
  if (inChild) {
    rig().run(kernelOf(programOf("work_group"), "parent", in, out, items, group), {1});
  } else {
    rig().run(kernelOf(programOf("work_group"), "direct", in, out), {items.s[0], items.s[1]}, {group.s[0], group.s[1]});
  }
  EXPECT_EQ(rig().read<cl_long>(out), expected) << "groups of " << group.s[0] << " by " << group.s[1];
}

TEST(WorkGroupFunctions, HoldInHostLaunches) { expectCollected(false, {{50, 18}}, {{25, 9}}); }
TEST(WorkGroupFunctions, HoldInNonUniformHostLaunches) { expectCollected(false, {{65, 1}}, {{64, 1}}); }
TEST(WorkGroupFunctions, HoldInChildren) { expectCollected(true, {{1100, 2}}, {{64, 1}}); }

TEST(WorkGroupFunctions, Vote) { EXPECT_EQ(resultsOf(programOf("work_group"), "vote", 3, 3), Ints(3, 10)); }

TEST(WorkGroupFunctions, HoldInALoopOfLaunches) {
  constexpr int kLaunches = 3000, kGroup = 16;
  const Buffer values = rig().buffer(countFrom(5, 3 * kGroup));
  const Kernel rank = kernelOf(programOf("work_group"), "rank", values);
  for (int i = 0; i < kLaunches; ++i) rig().launch(rank, {3 * kGroup}, {kGroup});
  Ints expected;
  for (int i = 0; i < 3 * kGroup; ++i) expected.push_back(i % kGroup * (kLaunches + 1));
  EXPECT_EQ(rig().read<cl_int>(values), expected);
}

class Pipes : public testing::Test {
 protected:
  static constexpr int kCapacity = 300;

  int produce(int first, size_t count) const {
    const Buffer failures = rig().zeros(1);
    rig().run(kernelOf(program_, "produce", pipe_, first, failures), {count}, {1});
    return rig().read<cl_int>(failures).front();
  }
  Ints consume(size_t count) const {
    const Buffer out = rig().zeros(count);
    rig().run(kernelOf(program_, "consume", pipe_, out), {count}, {1});
    return rig().read<cl_int>(out);
  }
  Ints consumeRun(cl_uint count) const {
    const Buffer out = rig().buffer(Ints(count, -1));
    rig().run(kernelOf(program_, "consumeRun", pipe_, count, out), {1});
    return rig().read<cl_int>(out);
  }

  cl_program program_ = programOf("pipes");
  Buffer pipe_{clCreatePipe(rig().context, 0, 8, kCapacity, nullptr, nullptr)};
};

TEST_F(Pipes, KeepTheOrderOfLaunchesAsTheyWrapRound) {
  EXPECT_EQ(produce(0, 100), 0);
  for (int first = 100; first < 1500; first += 100) {
    EXPECT_EQ(produce(first, 100), 0);
    EXPECT_THAT(consume(100), UnorderedElementsAreArray(countFrom(first - 100, 100)));
  }
}

TEST_F(Pipes, RefuseWhenFullOrEmpty) {
  if (isNative()) GTEST_SKIP() << "Intel's runtime moves no more packets after a refusal";
  EXPECT_EQ(produce(0, kCapacity + 700), 700);
  EXPECT_EQ(consumeRun(kCapacity + 1).front(), -1);
  EXPECT_THAT(consumeRun(kCapacity - 10), testing::Each(testing::Ge(0)));
  EXPECT_EQ(std::ranges::count(consume(50), -1), 40);
}

TEST_F(Pipes, KeepAGroupsReservationTogether) {
  rig().run(kernelOf(program_, "produceRuns", pipe_), {12}, {4});
  const Buffer sizes = rig().zeros(2);
  rig().run(kernelOf(program_, "measure", pipe_, sizes), {1});
  EXPECT_THAT(rig().read<cl_int>(sizes), ElementsAre(12, kCapacity));
  EXPECT_THAT((std::vector{consumeRun(4), consumeRun(4), consumeRun(4)}),
              testing::UnorderedElementsAre(Ints{3, 2, 1, 0}, Ints{7, 6, 5, 4}, Ints{11, 10, 9, 8}));
}

TEST_F(Pipes, CanBeCaptured) {
  rig().run(kernelOf(program_, "produceInChild", pipe_), {1});
  EXPECT_THAT(consume(4), UnorderedElementsAreArray({70, 71, 72, -1}));
}

TEST_F(Pipes, AnswerQueriesAndRefuseBadSizes) {
  EXPECT_EQ(info<cl_uint>(clGetPipeInfo, pipe_.get(), CL_PIPE_PACKET_SIZE), 8U);
  EXPECT_EQ(info<cl_mem_object_type>(clGetMemObjectInfo, pipe_.get(), CL_MEM_TYPE), CL_MEM_OBJECT_PIPE);
  cl_int status = CL_SUCCESS;
  EXPECT_EQ(clCreatePipe(rig().context, 0, 0, 1, nullptr, &status), nullptr);
  EXPECT_EQ(status, CL_INVALID_PIPE_SIZE);
}

}  // namespace
}  // namespace reprise::test
