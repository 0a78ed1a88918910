// Loops that are compiled into a kernel of their own.
#include "tests/api/command_buffers/random_loop.hpp"
#include "tests/support/fusion.hpp"
#include "tests/support/seeds.hpp"

namespace reprise::test {
namespace {

TEST(HotLoop, MatchesAModel) {
  if (ranOn({"compiled"})) return;
  const RandomLoop keepsTheFusedKernel(0);
  for (unsigned seed = 1; seed <= numberFrom("SEEDS", 4); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomLoop loop(seed, 400);
    expectFused(3 * 600, [&] {
      for (const cl_ulong most : {8, 301, 405}) loop.expectTheModelsResult({seed % 2 == 0, seed % 4 < 2, most}, true);
    });
  }
}

TEST(HotLoop, RoundsAsPlainLaunchesDo) {
  if (ranOn({"compiled"})) return;
  constexpr size_t kItems = 117, kGroup = 13, kRounds = 3000;
  const Buffer sums = rig().zeros(kItems);
  const Kernel kernel = kernelOf(rig().build(R"(
kernel void churn(global uint* sums) {
  const float x = as_float((sums[get_global_id(0)] & 0x7fffff) | 0x3f800000), size = get_global_size(0);
  sums[get_global_id(0)] += as_uint(0.1f * size - x) + as_uint(x / size) + as_uint(x / sqrt(size + 2));
})"),
                                 "churn", sums);
  // The layer leaves launches that wait for a user event to the driver.
  const Event gate = userEvent();
  check(clEnqueueBarrierWithWaitList(rig().queue, 1, gate.address(), nullptr));
  for (size_t round = 0; round < kRounds; ++round) rig().launch(kernel, {kItems}, {kGroup});
  EXPECT_EQ(launchesFusedIn(messagesDuring([&] {
              check(clSetUserEventStatus(gate, CL_COMPLETE));
              check(clFinish(rig().queue));
            })),
            0);
  const Words expected = rig().read(sums);
  const Recorder commands;
  commands.launch(kernel, kItems, kGroup);
  commands.finalise();
  expectFused(kRounds, [&] {
    overwrite(sums, Words(kItems));
    commands.runLoop(times(kRounds));
    EXPECT_EQ(rig().read(sums), expected);
  });
}

TEST(HotLoop, TakesConstantMemory) {
  if (ranOn({"compiled"})) return;
  const Buffer state = rig().zeros(2);
  const Recorder commands;
  commands.launch(tally(state));
  commands.finalise();
  // The driver's compiler takes memory too.
  expectFused(1'000'000, [&] { commands.runLoop(times(1'000'000)); });
  overwrite(state, {0, 0});
  const size_t before = residentBytes();
  const Event loop = commands.runLoop(times(10'000'000));
  EXPECT_LT(residentBytes(), before + (4 << 20));
  EXPECT_EQ(rig().read(state)[0], 10'000'000);
}

// Adds a number to each cell that shows what its work-item saw.
class Stamps {
 public:
  Stamps() {
    const Kernel kernel = kernelOf(rig().build(R"(
kernel void stamp(global uint* cells, uint low, uint high, uint salt) {
  local uint corner;
  if (get_local_id(0) == 0 && get_local_id(1) == 0) corner = get_global_id(0) + 7 * get_group_id(1);
  barrier(CLK_LOCAL_MEM_FENCE);
  cells[get_global_id(1) * 32 + get_global_id(0)] += corner + get_global_size(1) + low + 3 * high + salt;
})"),
                                   "stamp", cells_, 0U, 0U, salt_);
    const Sizes offset{kLeft, kTop}, items{kColumns, rows_}, group{kGroupColumns, kGroupRows};
    check(khr().clCommandNDRangeKernelKHR(commands, nullptr, nullptr, kernel, 2, offset.data(), items.data(),
                                          group.data(), 0, nullptr, nullptr, &command_));
    commands.finalise();
  }

  void update(cl_uint salt, size_t rows) {
    salt_ = salt;
    rows_ = rows;
    const cl_mutable_dispatch_arg_khr argument{3, sizeof(salt), &salt};
    const Sizes items{kColumns, rows};
    auto config = change(command_, argument);
    config.global_work_size = items.data();
    check(test::update(commands, {config}));
  }

  Event start(cl_ulong most) {
    overwrite(cells_, Words(kCells));
    const std::array<cl_loop_counter_reprise, 2> counters{{{command_, 1}, {command_, 2}}};
    return commands.loop({most, nullptr, 0, 2, counters.data(), 0, nullptr});
  }

  void expectTheResultOf(const Event& loop) {
    ASSERT_EQ(finalStatus(loop), CL_COMPLETE);
    const cl_ulong count = iterationsOf(loop);
    Words expected(kCells);
    for (size_t y = 0; y < rows_; ++y) {
      for (size_t x = 0; x < kColumns; ++x) {
        const size_t corner = kLeft + x / kGroupColumns * kGroupColumns + 7 * (y / kGroupRows);
        expected[(kTop + y) * 32 + kLeft + x] = count * (corner + rows_ + salt_) + 2 * count * (count - 1);
      }
    }
    EXPECT_EQ(rig().read(cells_), expected);
  }

  const Recorder commands;

 private:
  static constexpr size_t kCells = 1024, kLeft = 5, kTop = 2, kColumns = 24, kGroupColumns = 8, kGroupRows = 3;
  Buffer cells_ = rig().zeros(kCells);
  cl_uint salt_ = 11;
  size_t rows_ = 6;
  cl_mutable_command_khr command_ = nullptr;
};

TEST(HotLoop, FollowsUpdatesAndCanBeCancelled) {
  if (ranOn({"compiled"})) return;
  Stamps stamps;
  const auto run = [&] { stamps.expectTheResultOf(stamps.start(20001)); };
  expectFused(20001, run);
  stamps.update(12, 6);
  expectFused(20001, run);
  stamps.update(12, 9);
  expectFused(20001, run);
  expectFused(3, [&] {
    const Event endless = stamps.start(kForever);
    for (int slice = 0; slice < 3; ++slice) {
      const cl_ulong seen = iterationsOf(endless);
      EXPECT_TRUE(eventually([&] { return iterationsOf(endless) > seen; }));
    }
    check(loops().clCancelLoopREPRISE(endless));
    stamps.expectTheResultOf(endless);
    EXPECT_EQ(stateOf(endless), CL_LOOP_CANCELLED_REPRISE);
  });
}

}  // namespace
}  // namespace reprise::test
