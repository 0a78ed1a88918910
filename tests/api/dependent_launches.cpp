// Launches are merged, overlapped or left to wait for their neighbours only, by what they touch, and every buffer ends
// as on the bare driver. FIRST_SEED and SEEDS choose other kernels, and LOOPS more loops of each.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>
#include <numeric>

#include "tests/api/command_buffers/recorder.hpp"
#include "tests/api/dependent_launches/array_stream.hpp"
#include "tests/support/forms.hpp"
#include "tests/support/fusion.hpp"
#include "tests/support/seeds.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;

struct ArrayCase {
  std::string name;
  Environment environment;
  ArrayLoop::Kind kind;
  unsigned loops;
  unsigned rounds;
  std::string message;  // What the layer must have said.
};

std::ostream& operator<<(std::ostream& stream, const ArrayCase& it) { return stream << it.name; }

std::vector<std::string> resultLines(const Environment& environment) {
  const Finished end = runCommand(rerunCommand(), environment);
  EXPECT_EQ(end.status, 0) << end.out << end.err;
  std::vector<std::string> results;
  std::istringstream lines(end.out);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('@')) results.push_back(line);
  }
  return results;
}

// Runs the test's body under these settings and on the bare driver, and compares the lines that start with "@".
bool comparedWithBare(const Environment& environment) {
  if (isRerun()) return false;
  const auto layered = resultLines(environment);
  EXPECT_FALSE(layered.empty());
  EXPECT_THAT(layered, testing::ContainerEq(resultLines({"OPENCL_LAYERS"})));
  return true;
}

// Returns the layer's messages, if there is a layer.
std::string expectFusedUnlessBare(std::size_t fewest, const std::function<void()>& action) {
  return expectFused(forcedBackend().empty() ? 0 : fewest, action);
}

class ArrayLoops : public testing::TestWithParam<ArrayCase> {};

TEST_P(ArrayLoops, EndAsOnTheBareDriver) {
  const auto& [name, environment, kind, usualLoops, rounds, message] = GetParam();
  if (comparedWithBare(environment)) return;
  const unsigned first = numberFrom("FIRST_SEED", 1), loops = numberFrom("LOOPS", usualLoops);
  std::string messages;
  for (unsigned seed = first; seed < first + numberFrom("SEEDS", 1); ++seed) {
    const ArrayStreams streams(seed);
    messages += expectFusedUnlessBare(std::size_t{loops} * GetParam().rounds, [&] {
      streams.runEveryKernel();
      for (unsigned loop = 0; loop < loops; ++loop) {
        const auto hashes = streams.run({GetParam().kind, 1000 * seed + loop, GetParam().rounds});
        std::cout << fmt::format("@ seed {} loop {}: {}\n", seed, loop, fmt::join(hashes, " "));
      }
    });
  }
  EXPECT_THAT(messages, HasSubstr(forcedBackend().empty() ? "" : message));
}

INSTANTIATE_TEST_SUITE_P(
    Each, ArrayLoops,
    testing::Values(ArrayCase{"Merged", forcing("merged"), ArrayLoop::Temporaries, 4, 4, "(merged)"},
                    ArrayCase{"Overlapped", forcing("overlapped"), ArrayLoop::Mixed, 60, 6, "(overlapped)"},
                    ArrayCase{"OverlappedTemporaries", forcing("overlapped"), ArrayLoop::Temporaries, 30, 6,
                              "(overlapped)"},
                    ArrayCase{"OverlappedInOneLaunch", forcing("overlapped", {"REPRISE_MODE=resident"}),
                              ArrayLoop::Mixed, 20, 6, "(overlapped)"},
                    ArrayCase{"Live", forcing("live"), ArrayLoop::Mixed, 30, 6, "(live)"},
                    ArrayCase{"Neighbours", forcing("compiled", {"REPRISE_MODE=resident"}), ArrayLoop::Stencils, 2, 40,
                              "its neighbours only"}),
    testing::PrintToStringParamName());

constexpr size_t kFloats = 4096;
constexpr const char* kFloatKernels = R"(
kernel void times(global float* z, global const float* x, global const float* y) {
  size_t i = get_global_id(0);
  z[i] = x[i] * y[i];
}
kernel void minus(global float* z, global const float* x, global const float* y, ulong n) {
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) z[i] = x[i] - y[i];
})";

Buffer fractions(float step) {
  std::vector<float> values(kFloats);
  for (size_t i = 0; i < kFloats; ++i) values[i] = 0.25F + step * static_cast<float>(i);
  return rig().buffer(values);
}

// Contracted, x * y - z would keep bits of the product that its store has lost.
TEST(MergedLaunches, RoundWhereEachStoredAndStoreNoTemporary) {
  if (comparedWithBare(forcing("merged"))) return;
  auto* const program = rig().build(kFloatKernels);
  const Buffer x = fractions(1e-4F), y = fractions(7e-5F), z = fractions(3e-5F);
  const auto messages = expectFusedUnlessBare(20, [&] {
    for (int round = 0; round < 24; ++round) {
      {
        const Buffer product(
            clCreateBuffer(rig().context, CL_MEM_READ_WRITE, kFloats * sizeof(float), nullptr, nullptr));
        rig().launch(kernelOf(program, "times", product, x, y), {kFloats}, {64});
        rig().launch(kernelOf(program, "minus", z, product, z, cl_ulong{kFloats}), {kFloats / 8}, {32});
      }
      std::cout << fmt::format("@ {}\n", fmt::join(rig().read(z), " "));
    }
  });
  EXPECT_THAT(messages, HasSubstr(forcedBackend().empty() ? "" : "2 launches that stores 1 of its 4 arrays"));
}

// The third launch of a round reads what the first two wrote, so only those two may run side by side.
TEST(LiveLaunches, RunSideBySideOnlyIfIndependent) {
  if (rerunWith(forcing("live", {executorForm("teams")}))) return;
  // One warp of that form, so that no timing can give a launch both work-groups.
  constexpr size_t kCells = 2;
  auto* const program = rig().build(R"(
kernel void add(global uint* sum, global const uint* x, global const uint* y) {
  sum[get_global_id(0)] = x[get_global_id(0)] + y[get_global_id(0)];
})");
  const Buffer left = rig().zeros(kCells), right = rig().zeros(kCells), both = rig().buffer(Words(kCells, 1));
  cl_uint half = 0, whole = 1;
  const auto messages = expectFused(100, [&] {
    for (int round = 0; round < 100; ++round) {
      rig().launch(kernelOf(program, "add", left, left, both), {kCells});
      rig().launch(kernelOf(program, "add", right, right, both), {kCells});
      rig().launch(kernelOf(program, "add", both, left, right), {kCells});
      half += whole, whole = 2 * half;
      ASSERT_EQ(rig().read(both), Words(kCells, whole));
    }
  });
  EXPECT_THAT(messages, HasSubstr("ran beside others"));
}

// Each of four systems steps from one of its buffers to the other, with the iteration's number.
TEST(CommandBufferLaunches, AreMergedAndOverlappedToo) {
  if (ranOn({"merged", "overlapped"})) return;
  constexpr size_t kSystems = 4, kCells = 256;
  constexpr cl_ulong kIterations = 4;
  auto* const program = rig().build(R"(
kernel void advance(global const uint* from, global uint* to, uint iteration) {
  to[get_global_id(0)] = from[get_global_id(0)] * 3 + iteration;
})");
  std::vector<Buffer> buffers;
  std::vector<cl_loop_swap_reprise> swaps;
  std::vector<cl_loop_counter_reprise> counters;
  const Recorder commands;
  for (cl_uint system = 0; system < kSystems; ++system) {
    auto* const from = buffers.emplace_back(rig().buffer(Words(kCells, system))).get();
    auto* const to = buffers.emplace_back(rig().zeros(kCells)).get();
    swaps.push_back({from, to});
    counters.push_back({commands.launch(kernelOf(program, "advance", from, to, 0U), kCells), 2});
  }
  commands.finalise();
  expectFused(kSystems * kIterations,
              [&] { commands.runLoop({kIterations, nullptr, 0, kSystems, counters.data(), kSystems, swaps.data()}); });
  for (cl_uint system = 0; system < kSystems; ++system) {
    EXPECT_EQ(rig().read(buffers[size_t{2} * system]), Words(kCells, ((system * 3 * 3 + 1) * 3 + 2) * 3 + 3));
  }
}

}  // namespace
}  // namespace reprise::test
