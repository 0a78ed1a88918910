// cl_reprise_loop.
#include <thread>

#include "tests/api/command_buffers/random_loop.hpp"
#include "tests/support/fusion.hpp"

namespace reprise::test {
namespace {

void expectRandomLoopsToMatch(bool fused) {
  const RandomLoop keepsTheFusedKernel(0);
  for (unsigned seed = 1; seed <= 40 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomLoop loop(seed);
    for (int run = 0; run < 3; ++run) loop.expectTheModelsResult(loop.anyRun(), fused);
  }
}

void expectProgressAndCancelling(bool fused) {
  const Buffer state = rig().zeros(2);
  const Recorder commands;
  commands.launch(tally(state));
  commands.launch(tally(state));
  commands.finalise();
  const Event loop = commands.loop(times(kForever));
  std::thread watcher([&] {
    cl_ulong seen = 0;
    int rises = 0;
    EXPECT_TRUE(eventually([&] {
      const cl_ulong now = iterationsOf(loop);
      EXPECT_GE(now, seen);
      rises += now > std::exchange(seen, now) ? 1 : 0;
      return rises == 3;
    }));
    EXPECT_EQ(stateOf(loop), CL_LOOP_PENDING_REPRISE);
    EXPECT_EQ(loops().clCancelLoopREPRISE(loop), CL_SUCCESS);
  });
  EXPECT_EQ(finalStatus(loop), CL_COMPLETE);
  watcher.join();
  EXPECT_EQ(stateOf(loop), CL_LOOP_CANCELLED_REPRISE);
  EXPECT_EQ(rig().read(state)[0], static_cast<cl_uint>(2 * iterationsOf(loop)));
  EXPECT_EQ(fusedIterationsOf(loop), fused ? iterationsOf(loop) : 0);
}

// Only the default mode starts a loop before its fused form has arrived.
TEST(Loop, GoesOverToItsFusedFormMidway) {
  const Buffer a = rig().zeros(1), b = rig().zeros(1);
  const Recorder commands;
  // A source of its own, which no other test can have fused already.
  const Kernel kernel = kernelOf(rig().build("kernel void sum(global const uint* a, global uint* b, uint n) {"
                                             "  *b = *a * 3 + n;"
                                             "}"),
                                 "sum", a, b, 0U);
  const cl_loop_counter_reprise counter{commands.launch(kernel), 2};
  const cl_loop_swap_reprise swap{a, b};
  commands.finalise();
  const Event loop = commands.loop({kForever, nullptr, 0, 1, &counter, 1, &swap});
  EXPECT_TRUE(eventually([&] { return fusedIterationsOf(loop) > 0; }));
  check(loops().clCancelLoopREPRISE(loop));
  ASSERT_EQ(finalStatus(loop), CL_COMPLETE);
  const cl_ulong iterations = iterationsOf(loop);
  EXPECT_LT(fusedIterationsOf(loop), iterations);
  cl_uint expected = 0;
  for (cl_ulong i = 0; i < iterations; ++i) expected = expected * 3 + i;
  EXPECT_EQ(rig().read(iterations % 2 == 0 ? a : b)[0], expected);
}

TEST(Loop, MatchesAModel) {
  if (ranOn({"interpreter"})) return;
  expectFused(1, [] { expectRandomLoopsToMatch(true); });
  expectFused(1, [] { expectProgressAndCancelling(true); });
}

TEST(Loop, MatchesAModelUnfused) {
  if (rerunWith({"REPRISE_FUSE=0"})) return;
  expectRandomLoopsToMatch(false);
  expectProgressAndCancelling(false);
}

// The flush starts it on this thread, and a worker must take over.
TEST(Loop, GoesOnAfterAFlushThatDoesNotWaitForIt) {
  if (ranOn({"interpreter"})) return;
  const Buffer state = rig().zeros(2);
  const Recorder commands;
  commands.launch(tally(state));
  commands.finalise();
  cl_ulong iterations = 0;
  for (int run = 0; run < 20; ++run) {
    const bool isEndless = run % 5 == 4;
    const Event loop = commands.loop(times(isEndless ? kForever : 100));
    check(clFlush(rig().queue));
    if (isEndless) check(loops().clCancelLoopREPRISE(loop));
    ASSERT_TRUE(eventually([&] { return stateOf(loop) != CL_LOOP_PENDING_REPRISE; }));
    EXPECT_EQ(stateOf(loop), isEndless ? CL_LOOP_CANCELLED_REPRISE : CL_LOOP_REACHED_MAX_REPRISE);
    iterations += iterationsOf(loop);
  }
  EXPECT_EQ(rig().read(state)[0], static_cast<cl_uint>(iterations));
}

TEST(Loop, WaitsForChildren) {
  const Buffer state = rig().zeros(2);
  cl_program program = rig().buildNested(R"(
kernel void parent(global uint* state, uint iteration) {
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(3), ^{
    if (atomic_add(state, iteration) + iteration == 3 * 45) state[1] = 1;
  });
})");
  const Recorder commands;
  const cl_loop_counter_reprise counter{commands.launch(kernelOf(program, "parent", state, 0U)), 1};
  commands.finalise();
  const Event loop = commands.runLoop({1000, state, 4, 1, &counter, 0, nullptr});
  EXPECT_EQ(iterationsOf(loop), 10);
  EXPECT_EQ(rig().read(state), (Words{3 * 45, 1}));
}

TEST(Loop, RunsNothingWithZeroIterationsOrIfEndedEarly) {
  const Buffer state = rig().zeros(2);
  const Recorder commands(rig().newQueue());
  commands.launch(tally(state));
  commands.finalise();
  const Event gate = userEvent(), broken = userEvent();
  const Event none = commands.loop(times(0), gate), cancelled = commands.loop(times(5));
  const Event failed = commands.loop(times(5), broken);
  check(loops().clCancelLoopREPRISE(cancelled));
  EXPECT_EQ(stateOf(none), CL_LOOP_PENDING_REPRISE);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(finalStatus(none), CL_COMPLETE);
  EXPECT_EQ(finalStatus(cancelled), CL_COMPLETE);
  check(clSetUserEventStatus(broken, CL_OUT_OF_RESOURCES));
  EXPECT_LT(finalStatus(failed), 0);
  EXPECT_EQ(stateOf(none), CL_LOOP_REACHED_MAX_REPRISE);
  EXPECT_EQ(stateOf(cancelled), CL_LOOP_CANCELLED_REPRISE);
  EXPECT_EQ(stateOf(failed), CL_LOOP_FAILED_REPRISE);
  EXPECT_EQ(iterationsOf(none) + iterationsOf(cancelled) + iterationsOf(failed), 0);
  EXPECT_EQ(rig().read(state)[0], 0);
}

TEST(Loop, OfNoCommandsEndsAtOnce) {
  const Buffer flag = rig().buffer(Words{0, 1});
  const Recorder commands;
  commands.finalise();
  EXPECT_EQ(iterationsOf(commands.runLoop(times(kForever))), kForever);
  EXPECT_EQ(iterationsOf(commands.runLoop(times(kForever, flag, 0))), kForever);
  EXPECT_EQ(iterationsOf(commands.runLoop(times(kForever, flag, 4))), 1);
}

TEST(Loop, TellsANullBufferFromACounterOfZero) {
  const Buffer words = rig().zeros(1);
  const Recorder commands, withNull;
  const cl_loop_counter_reprise number{commands.launch(recordedKernel("reverse", words, Local{4}, cl_ulong{0})), 2};
  const cl_loop_counter_reprise pointer{withNull.launch(tally(Buffer())), 0};
  commands.finalise();
  withNull.finalise();
  EXPECT_EQ(withNull.tryLoop({0, nullptr, 0, 1, &pointer, 0, nullptr}), CL_INVALID_ARG_VALUE);
  commands.runLoop({5, nullptr, 0, 1, &number, 0, nullptr});
  EXPECT_EQ(rig().read(words)[0], 0 + 1 + 2 + 3 + 4);
}

TEST(Loop, SaysWhyItIsNotFused) {
  if (const auto child = rerunWith(forcing("interpreter"))) {
    EXPECT_THAT(child->err, testing::HasSubstr("of tally runs unfused: only the driver can do one of its copies"));
    return;
  }
  const Buffer state = rig().zeros(2), lowByte = rig().zeros(1);
  const Recorder commands;
  commands.launch(tally(state, 300));
  check(commands.tryTo(khr().clCommandCopyBufferKHR, state, lowByte, 0, 0, 1));
  commands.finalise();
  const Event loop = commands.runLoop(times(1000, state));
  EXPECT_EQ(iterationsOf(loop), 300);
  EXPECT_EQ(fusedIterationsOf(loop), 0);
  EXPECT_EQ(rig().read(lowByte)[0], 300 % 256);
}

TEST(Loop, RefusesMisuse) {
  const Context context = otherContext();
  const Buffer state = rig().zeros(2), spare = rig().zeros(2), larger = rig().zeros(3);
  const Buffer foreign(clCreateBuffer(context, 0, 8, nullptr, nullptr));
  const Recorder commands, other;
  auto *const command = commands.launch(tally(state)), *const stranger = other.launch(tally(state));
  commands.finalise();

  EXPECT_EQ(commands.tryLoop(times(1, state, 8)), CL_INVALID_VALUE);
  EXPECT_EQ(commands.tryLoop(times(1, state, ~size_t{3})), CL_INVALID_VALUE);
  EXPECT_EQ(commands.tryLoop(times(1, state, 2)), CL_INVALID_VALUE);
  EXPECT_EQ(commands.tryLoop(times(1, foreign)), CL_INVALID_CONTEXT);

  const auto counting = [&](cl_loop_counter_reprise one) {
    return commands.tryLoop({1, nullptr, 0, 1, &one, 0, nullptr});
  };
  EXPECT_EQ(counting({command, 3}), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(counting({command, 0}), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(counting({command, 2}), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(counting({stranger, 1}), CL_INVALID_MUTABLE_COMMAND_KHR);
  EXPECT_EQ(counting({nullptr, 1}), CL_INVALID_MUTABLE_COMMAND_KHR);

  const auto swapping = [&](cl_loop_swap_reprise one) {
    return commands.tryLoop({1, nullptr, 0, 0, nullptr, 1, &one});
  };
  EXPECT_EQ(swapping({state, state}), CL_INVALID_VALUE);
  EXPECT_EQ(swapping({state, larger}), CL_INVALID_VALUE);
  EXPECT_EQ(swapping({state, foreign}), CL_INVALID_CONTEXT);
  EXPECT_EQ(swapping({state, nullptr}), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(commands.tryLoop({1, nullptr, 0, 0, nullptr, 1, nullptr}), CL_INVALID_VALUE);

  const auto config = times(1);
  const Queue queue(clCreateCommandQueueWithProperties(context, rig().device, nullptr, nullptr));
  const Event foreignEvent(clCreateUserEvent(context, nullptr)), notALoop = userEvent();
  EXPECT_EQ(loops().clEnqueueLoopREPRISE(queue, commands, &config, 0, nullptr, nullptr), CL_INVALID_CONTEXT);
  EXPECT_EQ(loops().clEnqueueLoopREPRISE(nullptr, commands, nullptr, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(commands.tryLoop(config, foreignEvent), CL_INVALID_CONTEXT);
  EXPECT_EQ(loops().clCancelLoopREPRISE(notALoop), CL_INVALID_EVENT);
  EXPECT_EQ(loops().clCancelLoopREPRISE(nullptr), CL_INVALID_EVENT);
  EXPECT_EQ(rig().read(state)[0], 0);
}

}  // namespace

}  // namespace reprise::test
