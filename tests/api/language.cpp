// OpenCL C's blocks and device-side built-ins. The kernels are in language/.
#include <gmock/gmock.h>

#include <array>
#include <numeric>

#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

using Ints = std::vector<cl_int>;
using testing::AllOf;
using testing::HasSubstr;

cl_program program(const std::string& name, const std::string& options = "") {
  const std::string folder = sourcePath("tests/api/language");
  return rig().buildNested(readFile(folder + "/" + name + ".cl"),
                           "-I " + folder + (isNative() ? " -DNATIVE " : " ") + options);
}

// Runs one work-item of a kernel whose first parameter is `count` zeros, and returns what has become of them.
template <class... Arguments>
Ints run(const std::string& file, const char* kernel, size_t count, const Arguments&... arguments) {
  const Buffer out = rig().zeros(count);
  rig().run(kernelOf(program(file), kernel, out, arguments...), {1});
  return rig().read<cl_int>(out);
}

Queue newDeviceQueue(cl_command_queue_properties more = 0) {
  return rig().newQueue(CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | more);
}

TEST(DirectBlocks, EveryForm) {
  EXPECT_EQ(run("direct_blocks", "forms", 9), (Ints{21, -14, 8, 5, 14, 20, 11, 14, 127}));
}

TEST(DirectBlocks, CaptureWhereTheyAreWritten) {
  EXPECT_EQ(run("direct_blocks", "scopes", 7), (Ints{1, 31, 4, 7, 5, 3, 6}));
}

TEST(DirectBlocks, ReachPrivateAndLocalMemory) {
  EXPECT_EQ(run("direct_blocks", "addresses", 4), (Ints{6, 21, 12, 9}));
}

// The specification's fifth example. Compilers built on Clang copy the array instead.
TEST(DirectBlocks, CaptureArraysByReference) {
  EXPECT_EQ(run("direct_blocks", "arrayByReference", 1), Ints{isNative() ? 1 : 8});
}

TEST(Captures, Scalars) { EXPECT_EQ(run("captures", "scalars", 8), (Ints{1, -3, 65000, -16, 6, 77, 9, 4})); }
TEST(Captures, Vectors) { EXPECT_EQ(run("captures", "vectors", 3), (Ints{3, 59, 17})); }
TEST(Captures, Structs) { EXPECT_EQ(run("captures", "structs", 6), (Ints{'a', 5, 4, 2, 605, 56})); }
TEST(Captures, TypesAndConstantsOfTheFunction) {
  EXPECT_EQ(run("captures", "localTypes", 5), (Ints{9, 54, 42, 9, 40}));
}

TEST(Captures, PointersOfEveryKind) {
  auto* svm = static_cast<cl_int*>(clSVMAlloc(rig().context, CL_MEM_READ_WRITE, 2 * sizeof(cl_int), 0));
  ASSERT_NE(svm, nullptr);
  Ints shared{44, 0};
  check(clEnqueueSVMMemcpy(rig().queue, CL_TRUE, svm, shared.data(), 2 * sizeof(cl_int), 0, nullptr, nullptr));
  const Buffer out = rig().zeros(5);
  const Kernel kernel = kernelOf(program("captures"), "pointers", out);
  check(clSetKernelArgSVMPointer(kernel, 1, svm));
  rig().run(kernel, {1});
  check(clEnqueueSVMMemcpy(rig().queue, CL_TRUE, shared.data(), svm, 2 * sizeof(cl_int), 0, nullptr, nullptr));
  clSVMFree(rig().context, svm);
  EXPECT_EQ(rig().read<cl_int>(out), (Ints{1, 2, 1, 5, 44}));
  EXPECT_EQ(shared, (Ints{44, 6}));
}

TEST(Captures, AConstantArgument) {
  EXPECT_EQ(run("captures", "constantArgument", 2, rig().buffer(Ints{10, 20, 30})), (Ints{30, 70}));
}

TEST(Captures, EventsQueuesAndRanges) {
  EXPECT_EQ(run("captures", "runtimeObjects", 4, newDeviceQueue()), (Ints{41, 42, 2, 3}));
}

Buffer imageOf(cl_int left, cl_int right) {
  std::array<cl_int, 8> pixels{left, 0, 0, 0, right, 0, 0, 0};
  const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
  cl_int status = CL_SUCCESS;
  Buffer image(clCreateImage2D(rig().context, CL_MEM_COPY_HOST_PTR, &format, 2, 1, 0, pixels.data(), &status));
  check(status, "clCreateImage2D");
  return image;
}

Owned<cl_sampler, clReleaseSampler> samplerOf(cl_addressing_mode mode) {
  return Owned<cl_sampler, clReleaseSampler>(
      clCreateSampler(rig().context, CL_FALSE, mode, CL_FILTER_NEAREST, nullptr));
}

TEST(Captures, ImagesAndSamplers) {
  const Buffer from = imageOf(3, 4);
  const Buffer to = imageOf(0, 0);
  const Buffer out = rig().zeros(4);
  const auto sampler = samplerOf(CL_ADDRESS_CLAMP_TO_EDGE);
  rig().run(kernelOf(program("images"), "copy", from, to, sampler, out), {1});
  EXPECT_EQ(rig().read<cl_int>(out), (Ints{4, 0, 4, 2}));

  Ints pixels(8);
  const Sizes origin{0, 0, 0};
  const Sizes region{2, 1, 1};
  check(clEnqueueReadImage(rig().queue, to, CL_TRUE, origin.data(), region.data(), 0, 0, pixels.data(), 0, nullptr,
                           nullptr));
  EXPECT_EQ(pixels, (Ints{30, 0, 0, 0, 40, 0, 0, 0}));
}

TEST(Captures, ImagesAndSamplersThatChangePlaces) {
  const Buffer first = imageOf(1, 2);
  const Buffer second = imageOf(3, 4);
  const Buffer turns = rig().zeros(5);
  rig().run(kernelOf(program("images"), "alternate", first, second, turns, 5), {1});
  EXPECT_EQ(rig().read<cl_int>(turns), (Ints{1, 3, 1, 3, 1}));

  const Buffer samples = rig().buffer(Ints(3, -1));
  const auto sampler = samplerOf(CL_ADDRESS_CLAMP);
  rig().run(kernelOf(program("images"), "throughFunction", first, second, sampler, samples), {1});
  EXPECT_EQ(rig().read<cl_int>(samples), (Ints{2, 4, 0}));
}

TEST(BuiltIns, AMarkerJoinsEvents) { EXPECT_EQ(run("built_ins", "markers", 5), (Ints{6, 1, 2, 3, 0})); }

TEST(BuiltIns, AnEventCoversDescendants) { EXPECT_EQ(run("built_ins", "eventsCoverDescendants", 2), (Ints{1234, 1})); }

TEST(BuiltIns, AChildsFailureReachesTheHostsEvent) {
  if (isNative()) GTEST_SKIP() << "the reference driver hides it";
  const Rig own = rig().withOwnQueue();
  const Buffer out = rig().zeros(1);
  const Kernel kernel = kernelOf(program("built_ins"), "failedUserEvent", out);
  const std::string messages = messagesDuring([&] { EXPECT_LT(finalStatus(own.launch(kernel, {1})), 0); });
  EXPECT_EQ(rig().read(out), Words{0});
  EXPECT_THAT(messages, AllOf(HasSubstr("failedUserEvent"), HasSubstr("waits for failed")));
}

TEST(BuiltIns, ProfilingTellsAChildFromItsDescendants) {
  const Buffer times = rig().zeros(4);
  EXPECT_EQ(run("built_ins", "profile", 1, times, newDeviceQueue(CL_QUEUE_PROFILING_ENABLE)), Ints{1});
  const auto nanoseconds = rig().read<cl_ulong>(times);
  EXPECT_GT(nanoseconds[0], 0U);
  EXPECT_GT(nanoseconds[1], nanoseconds[0]);
}

TEST(BuiltIns, TheQueriedGroupSizeRuns) {
  const Ints sizes = run("built_ins", "queries", 3);
  EXPECT_GE(sizes[1], 1);
  EXPECT_GE(sizes[0], sizes[1]);
  EXPECT_EQ(sizes[2], sizes[0]);
}

TEST(BuiltIns, EventsCrossQueues) {
  EXPECT_EQ(run("built_ins", "severalQueues", 1, newDeviceQueue(), newDeviceQueue()), Ints{12});
}

TEST(BuiltIns, TheDefaultQueueCanBeReplaced) {
  if (isNative()) GTEST_SKIP() << "the reference driver cannot compare queues";
  cl_command_queue first = rig().deviceQueue();
  const Queue second = newDeviceQueue();
  EXPECT_EQ(run("built_ins", "whichIsDefault", 2, first, second), (Ints{1, 0}));
  check(clSetDefaultDeviceCommandQueue(rig().context, rig().device, second));
  EXPECT_EQ(run("built_ins", "whichIsDefault", 2, first, second), (Ints{0, 1}));
  check(clSetDefaultDeviceCommandQueue(rig().context, rig().device, first));
}

TEST(BuiltIns, WorkItemFunctionsInANonUniformChild) {
  EXPECT_EQ(run("built_ins", "shape", 6), (Ints{60, 3, 14213, 23441, 32212, 3}));
}

TEST(Enqueues, KernelsEnqueueEachOther) { EXPECT_EQ(run("built_ins", "odd", 1, 5), Ints{12121}); }

TEST(Enqueues, ABlockCallsAKernelWithLocalArrays) {
  EXPECT_EQ(run("built_ins", "localArrays", 7), (Ints{1003, 1002, 1001, 1000, 1106, 1105, 1104}));
}

TEST(Enqueues, ABlockDeclaresLocalVariables) { EXPECT_EQ(run("built_ins", "ownLocals", 4), Ints(4, 10)); }

TEST(Enqueues, SubGroupQueriesForetellWhatTheChildSees) {
  if (info<cl_uint>(clGetDeviceInfo, rig().device, CL_DEVICE_MAX_NUM_SUB_GROUPS) == 0) GTEST_SKIP() << "no sub-groups";
  const Ints answers = run("sub_groups", "ask", 16);
  EXPECT_THAT(answers, testing::Each(testing::Gt(0)));
  EXPECT_EQ(Ints(answers.begin(), answers.begin() + 8), Ints(answers.begin() + 8, answers.end()));
}

TEST(Enqueues, ChildrenPrint) {
  program("built_ins");
  const std::string output = outputDuring([] { run("built_ins", "talk", 1); });
  EXPECT_EQ(output, "parent 1\nchild 2.0,3.0\ngrandchild\n");
}

TEST(Enqueues, InsideAndAroundMacros) { EXPECT_EQ(run("built_ins", "macros", 4), (Ints{2, 4, 4, 5})); }

// The status, and whether the child ran.
Ints refusal(const std::string& options, cl_int which) {
  const Rig own = rig().withOwnQueue();
  const Buffer out = rig().zeros(2);
  const Kernel kernel = kernelOf(program("refusals", options), "refuse", out, which);
  messagesDuring([&] { finalStatus(own.launch(kernel, {1})); });
  return rig().read<cl_int>(out);
}

constexpr cl_int kEnqueueFailure = -101;
constexpr cl_int kInvalidQueue = -102;
constexpr cl_int kInvalidRange = -160;
constexpr cl_int kNonUniformCase = 2;
constexpr std::array kDetailedCodes{
    kInvalidQueue,       kInvalidRange,       kInvalidRange, CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_EVENT_WAIT_LIST,
    CL_INVALID_ARG_SIZE, CL_OUT_OF_RESOURCES, kInvalidQueue, CL_INVALID_EVENT_WAIT_LIST};

TEST(Refusals, HaveDetailedCodesUnderG) {
  if (isNative()) GTEST_SKIP() << "a driver need not give them";
  for (cl_int which = 0; which < std::ssize(kDetailedCodes); ++which) {
    EXPECT_EQ(refusal("-g -cl-uniform-work-group-size", which), (Ints{kDetailedCodes.at(which), 0})) << which;
  }
}

TEST(Refusals, HaveOneCodeOtherwise) {
  for (cl_int which = 0; which < std::ssize(kDetailedCodes); ++which) {
    // The reference driver checks no size, and has no CLK_NULL_EVENT.
    if (isNative() && (which == 1 || which == 5 || which == 6 || which == 8)) continue;
    EXPECT_EQ(refusal("", which), (which == kNonUniformCase ? Ints{0, 1} : Ints{kEnqueueFailure, 0})) << which;
  }
}

TEST(OrdinaryCode, ComputesTheSameWhenLowered) {
  struct alignas(16) Node {
    cl_float value;
    std::array<cl_int, 2> links;
  };
  std::vector<cl_float> input(24);
  std::iota(input.begin(), input.end(), 0.1F);
  const auto resultOf = [&](cl_program built) {
    const Buffer in = rig().buffer(input);
    const Buffer factors = rig().buffer(std::vector{0.3F, 0.7F});
    const Buffer out = rig().zeros(input.size() * 16);
    rig().run(kernelOf(built, "everything", in, out, factors, Node{1, {20, 30}}, Local{32}), {16}, {8}, {8});
    return rig().read(out);
  };
  const std::string source = readFile(sourcePath("tests/api/language/ordinary.cl"));
  const Words expected = resultOf(rig().build(source));
  EXPECT_EQ(expected[8 * 16 + 3], 321605U);
  // A block has the whole program lowered, on any driver.
  EXPECT_EQ(resultOf(rig().buildNested(source + "void (^nothing)(void) = ^{};")), expected);
}

}  // namespace
}  // namespace reprise::test
