// Held-back commands end in good time, and take no thread each.
#include <array>
#include <list>
#include <thread>

#include "tests/support/forced_loop.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

// A CPU driver's kernels see the host's changes to it at once.
struct Gate {
  alignas(4096) std::atomic<cl_uint> isOpen = 0;
  Buffer buffer = newBuffer(sizeof(isOpen), CL_MEM_USE_HOST_PTR, &isOpen);
};

// A launch that finds the gate shut takes milliseconds, and is counted.
constexpr const char* kDawdle = R"(
kernel void dawdle(global const volatile uint* isOpen, global uint* state) {
  uint turns = *isOpen ? 0 : 1 << 20, x = state[1];
  for (uint i = 0; i < turns; ++i) x = (x ^ x >> 7) * 1664525 + i;
  state[0] += turns != 0;
  state[1] = x;
})";

// The gate opens when the first event has ended. If that waited for the rest, all of them would find it shut.
TEST(Progress, TheFirstEventEndsEarlyWhenLaunchesGrowLong) {
  if (!isRerun()) {
    for (const char* backend : {"live", "interpreter", "compiled"}) rerunWith(forcedOn(backend));
    return;
  }
  constexpr cl_uint kLaunches = 8000;
  Gate gate;
  const Buffer state = rig().zeros(2);
  const Kernel dawdle = kernelOf(rig().build(kDawdle), "dawdle", gate.buffer, state);
  const auto run = [&] {
    std::vector<Event> events(kLaunches);
    for (Event& event : events) event = rig().launch(dawdle, {1});
    check(clFlush(rig().queue));
    EXPECT_TRUE(comesTrue([&] { return statusOf(events[2]) == CL_COMPLETE; }));
    gate.isOpen = 1;
    check(clFinish(rig().queue));
  };
  gate.isOpen = 1;
  run(), run();
  gate.isOpen = 0;
  expectFusedBy(std::getenv("REPRISE_BACKEND"), run);
  EXPECT_THAT(rig().read(state)[0], testing::AllOf(testing::Ge(3U), testing::Lt(kLaunches / 2)));
}

// The backlog fills behind a launch of the driver's, whose callback then enqueues one more.
TEST(Progress, ACallbackEnqueuesIntoAFullBacklog) {
  if (rerunWith(forcedOn("interpreter"))) return;
  constexpr int kLaunches = 200'000;
  Stirring loop, ofCallback;
  loop.run();
  Gate gate;
  const char* source = "kernel void await(global const volatile uint* isOpen) { while (!*isOpen) {} }";
  const Event first = rig().launch(kernelOf(rig().build(source), "await", gate.buffer), {1});
  std::atomic<bool> hasCalledBack = false;
  std::function<void()> callback = [&] { ofCallback.launch(), hasCalledBack = true; };
  check(clSetEventCallback(
      first, CL_COMPLETE, [](cl_event, cl_int, void* call) { (*static_cast<std::function<void()>*>(call))(); },
      &callback));

  std::atomic<int> launches = 0;
  int whenFull = 0;
  std::jthread opener([&] {
    for (; launches < kLaunches / 4 || launches != whenFull;
         std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
      whenFull = launches;
    }
    gate.isOpen = 1;
  });
  expectFusedBy("interpreter", [&] {
    for (; launches < kLaunches; ++launches) loop.launch();
    EXPECT_TRUE(comesTrue([&] { return hasCalledBack.load(); }));
    EXPECT_TRUE(loop.isRight());
  });
  opener.join();
  EXPECT_LT(whenFull, kLaunches) << "the backlog was never full";
  EXPECT_TRUE(ofCallback.isRight());
}

// A thread for each of 200 things would take 1.6 GB of address space.
class Footprint {
 public:
  void expectNoGrowth() const {
    EXPECT_LE(processStatus("Threads:"), threads_ + 4);
    EXPECT_LE(processStatus("VmSize:"), kibibytes_ + (768 << 10));
  }

 private:
  static long processStatus(const std::string& field) {
    const std::string status = readFile("/proc/self/status");
    return std::stol(status.substr(status.find(field) + field.size()));
  }

  long threads_ = processStatus("Threads:");
  long kibibytes_ = processStatus("VmSize:");
};

TEST(Footprint, OfTwoHundredQueuesIsThatOfOne) {
  if (rerunWith(forcedOn("interpreter"))) return;
  std::list<Stirring> loops(200);
  loops.front().run();
  const Footprint before;
  std::vector<Queue> queues;
  expectFusedBy("interpreter", [&] {
    for (Stirring& loop : loops) loop.launchMany(50, queues.emplace_back(rig().newQueue()));
    before.expectNoGrowth();
    for (const Queue& queue : queues) check(clFinish(queue));
  });
  before.expectNoGrowth();
  for (const Stirring& loop : loops) ASSERT_TRUE(loop.isRight());
}

TEST(Footprint, OfTwoThousandPendingParentsIsThatOfOne) {
  if (rerunWith({onCountingDriver(), "REPRISE_MEMORY=16M"})) return;
  cl_program nested = rig().buildNested(nestedSource());
  ASSERT_TRUE(runChain(rig(), nested, 3));
  const Footprint before;
  const Queue queue = rig().newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Event gate(clCreateUserEvent(rig().context, nullptr));
  std::vector<Buffer> states(2000);
  std::vector<Event> parents;
  const size_t one = 1;
  for (Buffer& state : states) {
    const Kernel parent = kernelOf(nested, "descend", state = rig().zeros(1), 0U, 3U);
    check(clEnqueueNDRangeKernel(queue, parent, 1, nullptr, &one, nullptr, 1, gate.address(),
                                 parents.emplace_back().out()));
  }
  Event marker;
  check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, marker.out()));
  before.expectNoGrowth();
  // On PoCL, a marker for each parent would take time that grows with the cube of their number.
  EXPECT_LT(driverCounts().markers, 100);
  EXPECT_GT(statusOf(marker), CL_COMPLETE);

  check(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_EQ(finalStatus(marker), CL_COMPLETE);
  for (const Event& parent : parents) ASSERT_EQ(statusOf(parent), CL_COMPLETE);
  before.expectNoGrowth();
  for (const Buffer& state : states) ASSERT_EQ(rig().read(state), Words{31 + 2});
}

}  // namespace
}  // namespace reprise::test
