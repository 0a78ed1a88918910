// What fused loops promise beside their results, which host_streams.cpp compares. One fusion serves most tests.
#include <gmock/gmock.h>

#include <array>
#include <future>

#include "tests/support/fusion.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

cl_program loop() { return rig().build(loopSource()); }

void fuse(const Rig& on, cl_program program) {
  repeatUntilFused([&] { ASSERT_TRUE(runHostLoop(on, program, 500)); });
}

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

std::string binaryOf(cl_program program) {
  std::string binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
  char* bytes = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(bytes), &bytes, nullptr));
  return binary;
}

Program programFrom(const Rig& on, const std::string& binary) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  Program program(clCreateProgramWithBinary(on.context, 1, &on.device, &size, &bytes, nullptr, nullptr));
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  return program;
}

std::string reasonFrom(const std::string& part, const std::function<void()>& action) {
  return repeatUntil([&](const std::string& messages) { return messages.find(part) != std::string::npos; }, action);
}

TEST(HostLoops, ProgressWithNoFurtherCallAndFreeWhatTheyHeld) {
  if (ranWithDebugLog()) return;
  fuse(rig(), loop());
  // On a busy machine, fusion may measure slower for a while.
  repeatUntilFused([] {
    std::promise<void> completed, freed;
    const Buffer words = rig().zeros(2);
    const Event last = startLoop(rig(), words, 1000);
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
    EXPECT_EQ(rig().read(words), afterLoop(1000));
    EXPECT_EQ(freed.get_future().wait_for(60s), std::future_status::ready);
  });
}

TEST(HostLoops, FuseFromASavedBinaryInSeveralThreads) {
  if (ranWithDebugLog()) return;
  const Rig other;
  const Program saved = programFrom(other, binaryOf(loop()));
  fuse(other, saved);
  const Rig apart = other.withOwnQueue();
  repeatUntilFused([&] {
    std::vector<std::future<bool>> threads;
    for (const Rig* on : {&other, &other, &apart}) {
      threads.push_back(std::async(std::launch::async, [&, on] {
        bool right = true;
        for (int turn = 0; turn < 20; ++turn) right = right && runHostLoop(*on, saved, 300);
        return right;
      }));
    }
    for (auto& thread : threads) EXPECT_TRUE(thread.get());
  });
}

TEST(HostLoops, KeepTheBacklogBounded) {
  if (ranWithDebugLog()) return;
  fuse(rig(), loop());
  constexpr unsigned kRounds = 500000;
  const Buffer words = rig().zeros(2);
  const Event first = startLoop(rig(), words, 100);
  startLoop(rig(), words, kRounds - 100);
  EXPECT_EQ(statusOf(first), CL_COMPLETE);
  EXPECT_EQ(rig().read(words), afterLoop(kRounds));
}

TEST(HostLoops, LetTheProcessExitWithWorkPending) {
  if (ranWithDebugLog()) return;
  fuse(rig(), loop());
  static const Buffer* const kWords = new Buffer(rig().zeros(2));
  startLoop(rig(), *kWords, 100000);
  std::atexit([] {
    if (rig().read(*kWords) != afterLoop(100000)) std::_Exit(3);
  });
}

TEST(HostLoops, LetTheProcessExitDuringACompilation) {
  // With no cache, the compilation is the process's own.
  for (const std::string size : {"512M", "0"}) {
    const ScratchFolder cache;
    if (!rerunWith({"REPRISE_CACHE=" + cache.path(), "REPRISE_CACHE_SIZE=" + size})) break;
  }
  if (!isRerun()) return;
  ASSERT_TRUE(runHostLoop(rig(), loop(), 500));
  std::this_thread::sleep_for(100ms);
}

TEST(HostLoops, StayUnfusedWhenToldTo) {
  if (rerunWith({"REPRISE_LOG=debug", "REPRISE_FUSE=0"})) return;
  EXPECT_THAT(messagesDuring([] { EXPECT_TRUE(runHostLoop(rig(), loop(), 2000)); }), Not(HasSubstr("loop of")));
}

TEST(HostLoops, LeaveShortRunsBetweenTwoQueuesToTheDriver) {
  if (ranWithDebugLog()) return;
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
  if (ranWithDebugLog()) return;
  const Rig other = rig().withOwnQueue();
  const Buffer words = rig().zeros(2);
  const Event upload = startLoop(other, words, 1);
  unsigned rounds = 1;
  repeatUntilFused([&] {
    for (const unsigned end = rounds + 500; rounds < end; ++rounds) {
      check(clEnqueueBarrierWithWaitList(rig().queue, 1, upload.address(), nullptr));
      startLoop(rig(), words, 1);
    }
    ASSERT_EQ(rig().read(words), afterLoop(rounds));
  });
}

TEST(HostLoops, SayWhyAForeignBinaryIsUnfused) {
  if (isRerun() && std::getenv("OPENCL_LAYERS") == nullptr) return writeFile(std::getenv("BINARY"), binaryOf(loop()));
  if (!isRerun()) {
    const ScratchFolder folder;
    rerunWith({"OPENCL_LAYERS", "BINARY=" + (folder / "binary")});
    rerunWith({"REPRISE_LOG=info", "BINARY=" + (folder / "binary")});
    return;
  }
  const Program foreign = programFrom(rig(), readFile(std::getenv("BINARY")));
  EXPECT_THAT(reasonFrom("left out", [&] { ASSERT_TRUE(runHostLoop(rig(), foreign, 500)); }),
              HasSubstr("not from source"));
}

TEST(HostLoops, SayWhyAKernelIsLeftOutAndKeepPrintfInOrder) {
  if (ranWithDebugLog()) return;
  const std::string source = R"(
kernel void idle(global uint* words) { words[0] += 1; }
kernel void say(global uint* words) { printf("%u\n", words[0]); })";
  const Buffer words = rig().zeros(2), count = rig().zeros(1);
  const Kernel idle = kernelOf(rig().build(source, "-cl-fast-relaxed-math"), "idle", count);
  const Kernel say = kernelOf(rig().build(source), "say", count);
  std::string expected;
  unsigned said = 0;
  const std::string printed = outputDuring([&] {
    const std::string messages = reasonFrom("printf", [&] {
      for (int round = 0; round < 20; ++round) {
        startLoop(rig(), words, 10);
        rig().launch(idle, {1});
        rig().launch(say, {1});
        expected += std::to_string(++said) + "\n";
      }
      check(clFinish(rig().queue));
    });
    EXPECT_THAT(messages, HasSubstr("'idle' is left out: its build options"));
  });
  EXPECT_EQ(printed, expected);
}

}  // namespace
}  // namespace reprise::test
