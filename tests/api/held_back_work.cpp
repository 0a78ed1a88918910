// What must and must not be fused, and the extension functions that the layer wraps. The folder has threads and exits.
#include "tests/api/command_buffers/recorder.hpp"
#include "tests/support/forced_loop.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;

template <class Function>
Function* extensionFunction(const char* name) {
  auto* const platform = info<cl_platform_id>(clGetDeviceInfo, rig().device, CL_DEVICE_PLATFORM);
  void* const address = clGetExtensionFunctionAddressForPlatform(platform, name);
  if (address == nullptr) throw std::runtime_error(std::string("there is no ") + name);
  return reinterpret_cast<Function*>(address);
}

struct Usm {
  using Allocate = void*(cl_context, const cl_ulong*, size_t, cl_uint, cl_int*);
  using SetArgument = cl_int(cl_kernel, cl_uint, const void*);
  using Copy = cl_int(cl_command_queue, cl_bool, void*, const void*, size_t, cl_uint, const cl_event*, cl_event*);

  Allocate* allocate = extensionFunction<Allocate>("clHostMemAllocINTEL");
  SetArgument* setArgument = extensionFunction<SetArgument>("clSetKernelArgMemPointerINTEL");
  Copy* copy = extensionFunction<Copy>("clEnqueueMemcpyINTEL");

  [[nodiscard]] cl_uint* zeros() const {
    auto* const words = static_cast<cl_uint*>(allocate(rig().context, nullptr, Stirring::kBytes, 0, nullptr));
    std::fill_n(words, Stirring::kWords, 0);
    return words;
  }
};

// Returns whether this is the process to go on in. A test reads its backend from the setting.
bool isOnEachBackend() {
  if (isRerun()) return true;
  for (const char* backend : {"live", "interpreter"}) rerunWith(forcedOn(backend, {onCountingDriver("usm")}));
  return false;
}

// `between` comes after each launch.
void expectStillFused(Stirring& loop, const std::function<void()>& between) {
  const auto rounds = [&] {
    for (int round = 0; round < 40; ++round) {
      for (int i = 0; i < 5; ++i) loop.launch(), between();
      ASSERT_TRUE(loop.isRight());
    }
  };
  rounds();
  expectFusedBy(std::getenv("REPRISE_BACKEND"), rounds);
}

TEST(Fusion, GoesOnWhileAnotherQueueWaitsForAUserEvent) {
  if (!isOnEachBackend()) return;
  Stirring loop, waiting;
  const Queue other = rig().newQueue();
  const Event gate = userEvent(), unused = userEvent();
  waiting.launch(other, nullptr, gate);
  expectStillFused(loop, [] {});
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(other));
  EXPECT_TRUE(waiting.isRight());
}

TEST(Fusion, GoesOnBesideASecondQueue) {
  if (!isOnEachBackend()) return;
  Stirring loop, beside;
  const Queue other = rig().newQueue();
  expectStillFused(loop, [&] { beside.launch(other); });
  check(clFinish(other));
  EXPECT_TRUE(beside.isRight());
}

TEST(Fusion, TakesCopiesAndFillsAlong) {
  if (!isOnEachBackend()) return;
  Stirring loop;
  const Buffer spare = newBuffer(Stirring::kBytes);
  expectStillFused(loop, [&] {
    copyWords(loop.words, spare);
    fillWords(loop.words, 7);
    copyWords(spare, loop.words);
  });
}

TEST(Fusion, TakesSmallTransfersAlong) {
  if (rerunWith(forcedOn("live"))) return;
  Stirring loop;
  Words words(Stirring::kWords);
  expectStillFused(loop, [&] {
    check(
        clEnqueueReadBuffer(rig().queue, loop.words, CL_TRUE, 0, Stirring::kBytes, words.data(), 0, nullptr, nullptr));
    for (cl_uint& word : words) ++word;
    ++loop.expected;
    check(clEnqueueWriteBuffer(rig().queue, loop.words, CL_FALSE, 0, Stirring::kBytes, words.data(), 0, nullptr,
                               nullptr));
  });
}

TEST(Fusion, GoesOnAfterAKnownExtensionFunctionIsLookedUp) {
  if (!isOnEachBackend()) return;
  const Usm usm;
  Stirring loop;
  expectStillFused(loop, [] {});

  // The function is given one of the layer's events.
  Event launched;
  loop.launch(rig().queue, launched.out());
  Words words(Stirring::kWords, 1);
  check(usm.copy(rig().queue, CL_TRUE, words.data(), usm.zeros(), Stirring::kBytes, 1, launched.address(), nullptr));
  EXPECT_EQ(statusOf(launched), CL_COMPLETE);
  EXPECT_EQ(words, Words(Stirring::kWords));
}

// Under fast maths, PoCL and Intel's runtime round a fused copy differently.
TEST(Fusion, TakesAKernelWhoseBitsMayChangeOnlyWhenAllowed) {
  if (!isRerun()) {
    const std::string exact = rerunWith(forcedOn("live"))->err;
    EXPECT_EQ(launchesFusedIn(exact), 0U);
    EXPECT_THAT(exact, HasSubstr("REPRISE_MATH=relaxed accepts that"));
    EXPECT_GT(launchesFusedIn(rerunWith(forcedOn("live", {"REPRISE_MATH=relaxed"}))->err), 0U);
    return;
  }
  const Buffer numbers = rig().buffer(std::vector<float>(6));
  const char* source = "kernel void divide(global float* p, float x) { p[get_global_id(0)] = x / get_local_size(0); }";
  const Kernel kernel = kernelOf(rig().build(source, "-cl-fast-relaxed-math"), "divide", numbers, 5.0F);
  rig().run(kernel, {6}, {3});
  const auto first = rig().read<float>(numbers);
  for (int i = 0; i < 100; ++i) {
    rig().launch(kernel, {6}, {3});
    const auto now = rig().read<float>(numbers);
    ASSERT_THAT(now, testing::Each(testing::FloatEq(5.0F / 3)));
    ASSERT_TRUE(now == first || std::getenv("REPRISE_MATH") != nullptr);
  }
}

TEST(UsmArguments, ReachAParentsChildren) {
  if (rerunWith({onCountingDriver("usm")})) return;
  const Usm usm;
  const Kernel kernel = kernelOf(rig().buildNested(nestedSource()), "descend", rig().zeros(1), 0U, 3U);
  cl_uint* const state = usm.zeros();
  check(usm.setArgument(kernel, 0, state + 1));
  rig().run(kernel, {1});
  EXPECT_THAT(Words(state, state + 3), testing::ElementsAre(0, 31 + 2, 0));
}

TEST(UsmArguments, AreKeptAsTheyWereRecorded) {
  if (rerunWith(forcedOn("interpreter", {onCountingDriver("usm")}))) return;
  const Usm usm;
  const Stirring loop;
  const std::array<cl_uint*, 2> words{usm.zeros(), usm.zeros()};
  const Recorder commands;
  for (cl_uint i = 0; i < words.size(); ++i) {
    check(usm.setArgument(loop.kernel, 0, words[i]));
    setArgument(loop.kernel, 1, i + 1);
    commands.launch(loop.kernel, Stirring::kWords);
  }
  commands.finalise();
  setArgument(loop.kernel, 0, loop.words);
  EXPECT_EQ(fusedIterationsOf(commands.runLoop(times(4))), 4U);
  EXPECT_EQ(Words(words[0], words[0] + Stirring::kWords), Words(Stirring::kWords, 27 + 9 + 3 + 1));
  EXPECT_EQ(Words(words[1], words[1] + Stirring::kWords), Words(Stirring::kWords, 2 * (27 + 9 + 3 + 1)));
  EXPECT_TRUE(loop.isRight());
}

}  // namespace
}  // namespace reprise::test
