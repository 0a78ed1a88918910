// What fused loops promise beside their results, which host_streams.cpp compares.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <future>
#include <thread>

#include "tests/api/command_buffers/recorder.hpp"
#include "tests/support/binaries.hpp"
#include "tests/support/forced_loop.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

cl_program loop() { return rig().build(loopSource()); }

// Returns the last launch's event, and leaves everything pending.
Event startLoop(const Rig& on, cl_mem words, unsigned rounds) {
  const Buffer spare = on.zeros(2);
  const Kernel mirror = kernelOf(loop(), "mirror", words, spare),
               advance = kernelOf(loop(), "advance", spare, words, 1U);
  Event last;
  for (unsigned round = 0; round < rounds; ++round) {
    on.launch(mirror, {2});
    last = on.launch(advance, {2});
  }
  return last;
}

Words afterLoop(unsigned rounds) {
  Words words(2);
  for (unsigned round = 0; round < rounds; ++round) words = {words[1] * 3 + 1, words[0] * 3 + 2};
  return words;
}

Program programFrom(const std::string& binary) {
  Program program = loadBinary(binary);
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  return program;
}

// The first loop is short enough for the live backend's ring, and the others pass through the backlog.
void expectLoopsToFuse(cl_program program) {
  for (const cl_uint rounds : {100, 1000}) {
    expectFused(rounds, [&] { EXPECT_TRUE(runHostLoop(rig(), program, rounds, 0)); });
  }
}

TEST(HostLoops, AreTriedFusedByDefault) {
  if (rerunWith({"REPRISE_LOG=debug"})) return;
  // Nothing waits for the compiler, so there is work until its kernel has had a trial.
  for (std::size_t fused = 0; fused == 0 && !HasFailure();) {
    const std::string messages = expectFused(0, [] { EXPECT_TRUE(runHostLoop(rig(), loop(), 5000)); });
    fused = launchesFusedIn(messages);
  }
  for (const cl_uint rounds : {5000, 3, 100, 5000}) EXPECT_TRUE(runHostLoop(rig(), loop(), rounds));
}

TEST(HostLoops, ProgressWithNoFurtherCallAndFreeWhatTheyHeld) {
  if (ranOnEachBackend()) return;
  for (const unsigned rounds : {50, 1000}) {
    // The last launch leaves a short run with no period to compile.
    expectFused(forcedBackend() == "compiled" && rounds == 50 ? 0 : rounds, [&] {
      std::promise<void> completed, freed;
      const Buffer words = rig().zeros(2);
      const Event last = startLoop(rig(), words, rounds);
      const auto complete = [](cl_event, cl_int, void* promise) {
        static_cast<std::promise<void>*>(promise)->set_value();
      };
      check(clSetEventCallback(last, CL_COMPLETE, complete, &completed));
      Buffer scratch = rig().zeros(2);
      const auto free = [](cl_mem, void* promise) { static_cast<std::promise<void>*>(promise)->set_value(); };
      check(clSetMemObjectDestructorCallback(scratch, free, &freed));
      rig().launch(kernelOf(loop(), "mirror", words, scratch), {2});
      scratch = Buffer();
      check(clFlush(rig().queue));
      ASSERT_EQ(completed.get_future().wait_for(60s), std::future_status::ready);
      EXPECT_EQ(rig().read(words), afterLoop(rounds));
      EXPECT_EQ(freed.get_future().wait_for(60s), std::future_status::ready);
    });
  }
}

// Two counters share a word of the arguments, and one of them wraps around. The third breaks step once.
TEST(HostLoops, AreInlinedWithArgumentsThatCount) {
  if (ranOn({"compiled"})) return;
  auto* const program = rig().build(R"(
kernel void count(global const uint* from, global uint* to, uint up, int down, ulong wide) {
  *to = (*from * 31 + up) * 17 + down + (uint)(wide >> 20);
})");
  constexpr cl_uint kRounds = 20000;
  const std::array buffers{rig().zeros(1), rig().zeros(1)};
  const Kernel kernel = kernelOf(program, "count");
  cl_uint expected = 0;
  expectFused(kRounds / 4, [&] {
    for (cl_uint round = 0; round < kRounds; ++round) {
      const cl_uint up = 3 * round - kRounds;
      const cl_int down = 7 - static_cast<cl_int>(round);
      const cl_ulong wide = (cl_ulong{round} + (round == kRounds / 3 * 2 ? 5 : 0)) * 0x1234567891;
      setArgument(kernel, 0, buffers[round % 2]), setArgument(kernel, 1, buffers[1 - round % 2]);
      setArgument(kernel, 2, up), setArgument(kernel, 3, down), setArgument(kernel, 4, wide);
      rig().launch(kernel, {1});
      expected = (expected * 31 + up) * 17 + down + static_cast<cl_uint>(wide >> 20);
    }
    EXPECT_EQ(rig().read(buffers[0])[0], expected);
  });
}

TEST(HostLoops, FuseInSeveralThreads) {
  if (ranOnEachBackend()) return;
  expectLoopsToFuse(loop());
  const Rig apart = rig().withOwnQueue();
  for (const cl_uint rounds : {30, 300}) {
    expectFused(forcedBackend() == "compiled" ? rounds : 30 * rounds, [&] {
      std::vector<std::future<bool>> threads;
      for (const Rig* on : std::array<const Rig*, 3>{&rig(), &rig(), &apart}) {
        threads.push_back(std::async(std::launch::async, [&, on, program = loop()] {
          bool right = true;
          for (int turn = 0; turn < 20; ++turn) right = right && runHostLoop(*on, program, rounds, 0);
          return right;
        }));
      }
      for (auto& thread : threads) EXPECT_TRUE(thread.get());
    });
  }
}

// One process saves the binary, and others load it.
TEST(HostLoops, FuseFromASavedBinary) {
  if (isRerun()) return expectLoopsToFuse(programFrom(readFile(std::getenv("BINARY"))));
  const ScratchFolder folder;
  writeFile(folder / "binary", binaryOf(loop()));
  ranOnEachBackend({"BINARY=" + (folder / "binary")});
}

TEST(HostLoops, KeepTheBacklogBounded) {
  if (ranOn({"interpreter"})) return;
  expectLoopsToFuse(loop());
  const Buffer words = rig().zeros(2), spare = rig().zeros(2), other = rig().zeros(2);
  const Kernel mirror = kernelOf(loop(), "mirror", words, spare), advance = kernelOf(loop(), "advance", spare, words);
  const Recorder obstacle;
  obstacle.launch(kernelOf(loop(), "mirror", other, spare), 2);
  obstacle.launch(kernelOf(loop(), "advance", spare, other, 0U), 2);
  obstacle.finalise();
  obstacle.runLoop(times(100));
  const size_t before = residentBytes();
  const Event endless = obstacle.loop(times(kForever));

  // All of these would take hundreds of megabytes.
  constexpr cl_uint kRounds = 400000;
  std::atomic<cl_uint> rounds = 0;
  Words expected(2);
  std::thread producer([&] {
    for (; rounds < kRounds; ++rounds) {
      rig().launch(mirror, {2});
      setArgument(advance, 2, rounds.load());
      rig().launch(advance, {2});
      expected = {expected[1] * 3 + rounds, expected[0] * 3 + rounds + 1};
    }
  });
  for (cl_uint seen = 0; seen == 0 || seen != rounds; std::this_thread::sleep_for(100ms)) seen = rounds;
  EXPECT_LT(rounds, kRounds);
  EXPECT_LT(residentBytes(), before + (100 << 20));
  expectFused(kRounds, [&] {
    EXPECT_EQ(loops().clCancelLoopREPRISE(endless), CL_SUCCESS);
    producer.join();
    EXPECT_EQ(rig().read(words), expected);
  });
}

void checkLoopAtExit(unsigned rounds) {
  static const unsigned kRounds = rounds;
  static const Buffer* const kWords = new Buffer(rig().zeros(2));
  startLoop(rig(), *kWords, kRounds);
  std::atexit([] {
    if (rig().read(*kWords) != afterLoop(kRounds)) std::_Exit(3);
  });
}

TEST(HostLoops, LetTheProcessExitWithWorkPending) {
  if (ranOnEachBackend()) return;
  expectLoopsToFuse(loop());
  checkLoopAtExit(100000);
}

// The compiler's process is given a pipe in place of its driver, so it cannot end before this one has.
TEST(HostLoops, LetTheProcessExitDuringACompilation) {
  if (!isRerun()) {
    for (const std::string size : {"512M", "0"}) {
      const ScratchFolder folder;
      ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
      writeFile(folder / "pipe.icd", folder / "pipe");
      const Environment environment{"FOLDER=" + folder.path(), "REPRISE_CACHE=" + (folder / "cache"),
                                    "REPRISE_CACHE_SIZE=" + size};
      const Finished end = Process(rerunCommand(), forcing("interpreter", environment)).wait(60);
      EXPECT_EQ(end.status, 0) << end.out << end.err;
      EXPECT_THAT(end.err, HasSubstr("running the driver's compiler in another process"));
      EXPECT_EQ(launchesFusedIn(end.err), 0);
    }
    return;
  }
  loop();
  const std::string folder = std::getenv("FOLDER");
  setenv("OCL_ICD_VENDORS", folder.c_str(), 1);
  checkLoopAtExit(500);
  // This returns once the compiler has opened the other end.
  ASSERT_GE(open((folder + "/pipe").c_str(), O_WRONLY | O_CLOEXEC), 0);
}

TEST(HostLoops, StayUnfusedWhenToldTo) {
  if (rerunWith({"REPRISE_LOG=debug", "REPRISE_FUSE=0"})) return;
  EXPECT_THAT(messagesDuring([] { EXPECT_TRUE(runHostLoop(rig(), loop(), 2000)); }), Not(HasSubstr("loop of")));
}

TEST(HostLoops, LeaveShortRunsBetweenTwoQueuesToTheDriverWithoutALiveKernel) {
  if (rerunWith({"REPRISE_LOG=debug", "REPRISE_BACKEND=interpreter"})) return;
  constexpr unsigned kTurns = 200, kRounds = 6;
  const std::array<Rig, 2> sides{rig().withOwnQueue(), rig().withOwnQueue()};
  const Buffer words = rig().zeros(2);
  Event last = startLoop(sides[1], words, kRounds);
  const std::string messages = messagesDuring([&] {
    for (unsigned turn = 0; turn < kTurns; ++turn) {
      check(clEnqueueBarrierWithWaitList(sides[turn % 2].queue, 1, last.address(), nullptr));
      last = startLoop(sides[turn % 2], words, kRounds);
      check(clFlush(sides[turn % 2].queue));
    }
    EXPECT_EQ(finalStatus(last), CL_COMPLETE);
  });
  EXPECT_EQ(rig().read(words), afterLoop((1 + kTurns) * kRounds));
  EXPECT_THAT(messages, Not(HasSubstr("loop of")));
}

TEST(HostLoops, FuseLaunchesThatAllWaitForOneUploadInAnotherQueue) {
  if (ranOnEachBackend()) return;
  const Rig other = rig().withOwnQueue();
  const Buffer words = rig().zeros(2), spare = rig().zeros(2);
  const Kernel mirror = kernelOf(loop(), "mirror", words, spare),
               advance = kernelOf(loop(), "advance", spare, words, 1U);
  const Event upload = startLoop(other, words, 1);
  constexpr unsigned kRounds = 500;
  expectFused(kRounds, [&] {
    for (unsigned round = 0; round < kRounds; ++round) {
      check(clEnqueueBarrierWithWaitList(rig().queue, 1, upload.address(), nullptr));
      rig().launch(mirror, {2});
      rig().launch(advance, {2});
    }
    EXPECT_EQ(rig().read(words), afterLoop(1 + kRounds));
  });
}

// In one launch of NVIDIA's, neither would see what is written through the other.
TEST(HostLoops, LeaveOutSubBuffersOnlyOnceTheyOverlap) {
  if (ranOnEachBackend()) return;
  constexpr size_t kPartBytes = 1024;
  const Buffer whole = rig().zeros(kPartBytes);
  const auto partAt = [&](size_t origin, size_t bytes) {
    const cl_buffer_region region{origin, bytes};
    return Buffer(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
  };
  const Kernel count = kernelOf(rig().build("kernel void count(global uint* word, uint at) { ++word[at]; }"), "count");
  const auto countIn = [&](const Buffer& part, cl_uint at) {
    setArgument(count, 0, part), setArgument(count, 1, at);
    for (int i = 0; i < 1000; ++i) rig().launch(count, {1});
    check(clFinish(rig().queue));
  };
  partAt(0, 3 * kPartBytes);
  const Buffer first = partAt(0, 2 * kPartBytes), last = partAt(2 * kPartBytes, kPartBytes);
  expectFused(100, [&] { countIn(first, kPartBytes / sizeof(cl_uint)); });

  const Buffer middle = partAt(kPartBytes, kPartBytes);
  const auto messages = messagesDuring([&] { countIn(middle, 0), countIn(first, kPartBytes / sizeof(cl_uint)); });
  EXPECT_EQ(launchesFusedIn(messages), 0U);
  EXPECT_THAT(messages, HasSubstr("sub-buffers that overlap"));
  EXPECT_EQ(rig().read(middle)[0], 3000U);
}

TEST(HostLoops, SayWhyAForeignBinaryIsUnfused) {
  if (isRerun() && std::getenv("OPENCL_LAYERS") == nullptr) return writeFile(std::getenv("BINARY"), binaryOf(loop()));
  if (!isRerun()) {
    const ScratchFolder folder;
    rerunWith({"OPENCL_LAYERS", "BINARY=" + (folder / "binary")});
    ranOn({"interpreter", "live"}, {"BINARY=" + (folder / "binary"), "REPRISE_CACHE=" + (folder / "cache")});
    return;
  }
  const Program foreign = programFrom(readFile(std::getenv("BINARY")));
  const std::string messages = messagesDuring([&] { EXPECT_TRUE(runHostLoop(rig(), foreign, 500)); });
  EXPECT_THAT(messages, HasSubstr("left out: its program is not from source"));
  EXPECT_EQ(launchesFusedIn(messages), 0);
}

TEST(HostLoops, SayWhyAKernelIsLeftOutAndKeepPrintfInOrder) {
  if (ranOn({"interpreter", "live"})) return;
  const std::string source = R"(
kernel void idle(global uint* words) { words[0] += 1; }
kernel void say(global uint* words) { printf("%u\n", words[0]); })";
  const Buffer words = rig().zeros(2), count = rig().zeros(1);
  const Kernel idle = kernelOf(rig().build(source, "-cl-fast-relaxed-math"), "idle", count);
  const Kernel say = kernelOf(rig().build(source), "say", count);
  constexpr unsigned kRounds = 20;
  std::string expected, printed;
  const std::string messages = expectFused(kRounds * 15, [&] {
    printed = outputDuring([&] {
      for (unsigned round = 1; round <= kRounds; ++round) {
        startLoop(rig(), words, 10);
        rig().launch(idle, {1});
        rig().launch(say, {1});
        expected += std::to_string(round) + "\n";
      }
      check(clFinish(rig().queue));
    });
  });
  EXPECT_THAT(messages, HasSubstr("'say' is left out: it calls printf"));
  EXPECT_THAT(messages, HasSubstr("'idle' is left out: its build options"));
  EXPECT_EQ(printed, expected);
  EXPECT_EQ(rig().read(words), afterLoop(kRounds * 10));
}

TEST(HostLoops, AreHeldBackEverMoreRarelyWhileAKernelThatIsLeftOutInterruptsThem) {
  if (rerunWith({"REPRISE_LOG=info", "REPRISE_BACKEND=interpreter", onCountingDriver()})) return;
  const Buffer words = rig().zeros(2);
  const Kernel quiet = kernelOf(rig().build(R"(kernel void quiet(uint says) { if (says) printf("!"); })"), "quiet", 0U);
  const Kernel mirror = kernelOf(loop(), "mirror", words, words);
  // The backlog runs in a queue of the layer's own.
  const auto passIsHeldBack = [&] {
    for (int round = 0; round < 500; ++round) rig().launch(mirror, {1}), rig().launch(quiet, {1});
    check(clFinish(rig().queue));
    return driverCounts().latestQueue != rig().queue;
  };
  ASSERT_TRUE(comesTrue([&] {
    passIsHeldBack();
    return readFile("/proc/self/fd/2").find("is left out") != std::string::npos;
  }));
  int heldBack = 0;
  for (int i = 0; i < 200; ++i) heldBack += passIsHeldBack() ? 1 : 0;
  EXPECT_LE(heldBack, 5);
}

TEST(HostLoops, GiveAKernelTheLocalSizeThatTheDriverWouldChoose) {
  if (ranOn({"interpreter", "live"})) return;
  constexpr const char* kTell = R"(
      kernel void tell(global uint* words) {
        local uint first;
        if (get_local_id(0) + get_local_id(1) == 0) first = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        words[get_global_id(1) * get_global_size(0) + get_global_id(0)] +=
            first + 1000 * get_local_size(0) + 7 * get_local_size(1) + get_group_id(1);
      })";
  const std::vector<Sizes> ranges{{4096}, {1344}, {64, 64}};
  constexpr cl_uint kLaunches = 300;
  // The first launch is the driver's own, and the others are compared with it.
  for (const Sizes& range : ranges) {
    const Buffer words = rig().zeros(4096);
    const Kernel kernel = kernelOf(rig().build(kTell, "-DRANGE=" + std::to_string(range[0])), "tell", words);
    rig().run(kernel, range);
    Words expected = rig().read(words);
    expectFused(kLaunches / 2, [&] {
      for (cl_uint i = 0; i < kLaunches; ++i) rig().launch(kernel, range);
      check(clFinish(rig().queue));
      for (cl_uint i = 0; i < kLaunches; ++i) rig().launch(kernel, range);
      check(clFinish(rig().queue));
    });
    for (cl_uint& word : expected) word *= 1 + 2 * kLaunches;
    EXPECT_EQ(rig().read(words), expected) << range[0];
  }
}

TEST(HostLoops, FuseKernelsWithDifferentMathsOptionsWhereTheUserAcceptsThat) {
  if (ranOn({"interpreter"}, {"REPRISE_MATH=relaxed"})) return;
  const std::string source = "kernel void add(global float* sum) { *sum += 1; }";
  const Buffer sum = rig().zeros(1);
  const Kernel strict = kernelOf(rig().build(source), "add", sum);
  const Kernel loose = kernelOf(rig().build(source, "-cl-mad-enable -cl-no-signed-zeros"), "add", sum);
  constexpr unsigned kRounds = 500;
  const std::string messages = expectFused(kRounds, [&] {
    for (unsigned round = 0; round < kRounds; ++round) rig().launch(strict, {1}), rig().launch(loose, {1});
    check(clFinish(rig().queue));
  });
  EXPECT_THAT(messages, Not(HasSubstr("left out")));
  EXPECT_EQ(rig().read<float>(sum), std::vector<float>{2 * kRounds});
}

}  // namespace
}  // namespace reprise::test
