// printf, where a launch makes more calls than the driver takes at once.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/api/command_buffers/recorder.hpp"

namespace reprise::test {
namespace {

const std::string kRecite = R"(
enum Side { kLeft = 3 };
kernel void recite(uint lines) {
  const size_t item = get_global_id(0);
  for (uint line = 0; line < lines;) {
    const char letter = 'a' + line % 26;
    printf("%lu %u %c %s %.1f %d\n", item, line++, letter, "\"%d\"", item + 0.5f, kLeft);
  }
})";

// Each work-item's lines must come in order.
void expectRecital(const std::string& output, size_t items, size_t lines) {
  std::vector<size_t> seen(items);
  std::istringstream stream(output);
  for (std::string line; std::getline(stream, line);) {
    const size_t item = std::stoul(line), number = seen.at(item)++;
    std::ostringstream expected;
    expected << item << ' ' << number << ' ' << static_cast<char>('a' + number % 26) << R"( "%d" )" << item << ".5 3";
    ASSERT_EQ(line, expected.str());
  }
  EXPECT_THAT(seen, testing::Each(lines));
}

void expectCommandBufferToPrint(size_t items, cl_uint lines) {
  const Recorder commands;
  commands.launch(kernelOf(rig().build(kRecite), "recite", lines), items);
  commands.finalise();
  for (int run = 0; run < 2; ++run) expectRecital(outputDuring([&] { commands.runLoop(times(1)); }), items, lines);
}

TEST(Printing, ACommandBufferLosesNoLine) { expectCommandBufferToPrint(10000, 5); }

TEST(Printing, LinesBeyondTheLimitFollowInOrder) {
  if (const auto child = rerunWith({"REPRISE_PRINTF_CALLS=100", "REPRISE_LOG=debug"})) {
    EXPECT_THAT(child->err, testing::HasSubstr("ran 1 host launches"));
    return;
  }
  expectCommandBufferToPrint(33, 30);
  expectCommandBufferToPrint(1, 100);
  expectCommandBufferToPrint(1, 101);
}

TEST(Printing, ChildrenBeyondTheLimitFollowInOrder) {
  if (!isRerun()) {
    for (const std::string mode : {"auto", "waves"}) rerunWith({"REPRISE_PRINTF_CALLS=4", "REPRISE_MODE=" + mode});
    return;
  }
  cl_program program = rig().buildNested(R"(
kernel void descend(int depth) {
  printf("%v3hd", (short3)(depth, 1, -1));
  printf("\n");
  if (depth < 20) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ descend(depth + 1); });
})");
  std::string expected;
  for (int depth = 0; depth <= 20; ++depth) expected += std::to_string(depth) + ",1,-1\n";
  EXPECT_EQ(outputDuring([&] { rig().run(kernelOf(program, "descend", 0), {1}); }), expected);
}

}  // namespace
}  // namespace reprise::test
