// Device enqueue has no fixed limits, only a memory budget; and what cannot run is reported with its cause.
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/process.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

// Matches a message that names the kernel, and the line of work.cl that ends in the mark.
auto names(const std::string& kernel, const std::string& mark) {
  const auto end = nestedSource().begin() + nestedSource().find("// @" + mark);
  const std::string line = std::to_string(1 + std::count(nestedSource().begin(), end, '\n'));
  return AllOf(HasSubstr(kernel), ContainsRegex("(line |:)" + line + "([^0-9]|$)"));
}

auto namesTheBudget() { return AllOf(HasSubstr("REPRISE_MEMORY"), ContainsRegex("1 ?M")); }

std::size_t markedOnce(cl_mem hits) { return std::ranges::count(rig().read(hits), 1U); }

void expectChain(cl_uint depth) { EXPECT_TRUE(runChain(rig(), nested(), depth)); }

struct Ending {
  cl_int event = 0;
  cl_int nextBlockingCall = 0;
  std::string messages;
};

Ending endingOf(const Rig& on, cl_kernel kernel) {
  Ending ending;
  ending.messages = messagesDuring([&] {
    const Event event = on.launch(kernel, {1});
    ending.nextBlockingCall = clFinish(on.queue);
    ending.event = finalStatus(event);
  });
  return ending;
}

void expectFailure(const Ending& ending, const testing::Matcher<std::string>& message) {
  EXPECT_LT(ending.event, 0);
  EXPECT_LT(ending.nextBlockingCall, 0);
  EXPECT_THAT(ending.messages, message);
  EXPECT_EQ(std::ranges::count(ending.messages, '\n'), 1) << ending.messages;
}

class SmallBudget : public testing::TestWithParam<std::string> {
 protected:
  static bool ranElsewhere() { return rerunWith({"REPRISE_MEMORY=1M", "REPRISE_MODE=" + GetParam()}).has_value(); }
};

// Each of these needs many times the budget if nothing is reused.
TEST_P(SmallBudget, HoldsWorkThatCanBeDrained) {
  if (ranElsewhere()) return;
  expectChain(isNative() ? 1000 : 50000);  // Intel's runtime overflows its stack.

  for (const char* parent : {"wide", "insistent"}) {
    constexpr cl_uint kChildren = 200000;
    const Buffer hits = rig().zeros(kChildren);
    rig().run(kernelOf(nested(), parent, hits), {kChildren});
    EXPECT_EQ(markedOnce(hits), kChildren) << parent;
  }

  constexpr cl_uint kLinks = 100, kGenerations = 300;
  const Buffer state = rig().zeros(1);
  rig().run(kernelOf(nested(), "leak", state, kLinks, kGenerations), {1});
  cl_uint expected = 0;
  for (cl_uint generation = 0; generation < kGenerations; ++generation) {
    ++expected;
    for (cl_uint i = 0; i < kLinks; ++i) expected = expected * 3U + i;
  }
  EXPECT_EQ(rig().read(state), Words{expected});
}

// A lone producer can be drained only in some modes. Its children all run, or the launch fails.
TEST_P(SmallBudget, NeverLosesPartOfABurstSilently) {
  if (ranElsewhere()) return;
  const Buffer few = rig().zeros(1000);
  rig().run(kernelOf(nested(), "burst", few, 1000U), {1});
  EXPECT_EQ(markedOnce(few), 1000U);

  constexpr cl_uint kChildren = 300000;
  const Buffer hits = rig().zeros(kChildren);
  const Ending ending = endingOf(rig(), kernelOf(nested(), "burst", hits, kChildren));
  if (ending.event == CL_COMPLETE) {
    EXPECT_EQ(markedOnce(hits), kChildren);
  } else {
    expectFailure(ending, AllOf(names("burst", "mark"), namesTheBudget()));
  }
}

TEST_P(SmallBudget, EndsEndlessDoublingAndStaysUsable) {
  if (ranElsewhere()) return;
  for (const cl_uint retries : {0U, 1U}) {
    SCOPED_TRACE(retries ? "retrying" : "ignoring the status");
    expectFailure(endingOf(rig(), kernelOf(nested(), "twice", retries)),
                  AllOf(names("twice", "twice"), namesTheBudget()));
    expectChain(100);
  }
}

INSTANTIATE_TEST_SUITE_P(Modes, SmallBudget, testing::Values("auto", "waves", "resident", "single"),
                         [](const auto& mode) { return mode.param; });

TEST(RefusedEnqueue, NamesAnInvalidRange) {
  const cl_ulong tooWide = 2 * info<size_t>(clGetDeviceInfo, rig().device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const Buffer result = rig().zeros(2);
  expectFailure(endingOf(rig(), kernelOf(nested(), "shaped", result, tooWide, tooWide)),
                AllOf(names("shaped", "shaped"), HasSubstr("range")));
  EXPECT_THAT(rig().read<cl_int>(result), testing::ElementsAre(testing::Lt(0), 0));

  rig().run(kernelOf(nested(), "shaped", result, cl_ulong{8}, cl_ulong{4}), {1});
  EXPECT_EQ(rig().read(result), (Words{0, 1}));
}

TEST(RefusedEnqueue, NamesAMissingDeviceQueue) {
  Rig own;
  const Buffer result = own.zeros(2);
  const Kernel kernel =
      kernelOf(own.build(nestedSource(), "-cl-std=CL2.0"), "shaped", result, cl_ulong{8}, cl_ulong{4});
  expectFailure(endingOf(own, kernel), AllOf(names("shaped", "shaped"), HasSubstr("queue")));
  EXPECT_THAT(own.read<cl_int>(result), testing::ElementsAre(testing::Lt(0), 0));

  own.deviceQueue();
  own.run(kernel, {1});
  EXPECT_EQ(own.read(result), (Words{0, 1}));
}

}  // namespace
}  // namespace reprise::test
