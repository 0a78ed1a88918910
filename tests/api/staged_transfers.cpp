// Some drivers take a write's bytes during the call, so an earlier read must have put them there by then.
#include <gtest/gtest.h>

#include "tests/faulty_driver/controls.hpp"
#include "tests/support/forced_loop.hpp"
#include "tests/support/process.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

bool ranElsewhere() { return rerunWith({"REPRISE_TRANSFERS=staged", onFaultyDriver()}).has_value(); }

size_t bytesOf(const Words& words) { return words.size() * sizeof(cl_uint); }

Event startRead(cl_mem from, Words& host) {
  Event read;
  check(clEnqueueReadBuffer(rig().queue, from, CL_FALSE, 0, bytesOf(host), host.data(), 0, nullptr, read.out()));
  return read;
}

// The layer never holds back a rectangle.
void startDriversWrite(cl_mem to, const Words& host) {
  const Sizes origin{0, 0, 0}, region{bytesOf(host), 1, 1};
  check(clEnqueueWriteBufferRect(rig().queue, to, CL_FALSE, origin.data(), origin.data(), region.data(), 0, 0, 0, 0,
                                 host.data(), 0, nullptr, nullptr));
}

TEST(StagedTransfers, HaveEndedBeforeTheDriverGetsAWriteOfTheirMemory) {
  if (ranElsewhere()) return;
  const Words sevens(1 << 22, 7);
  const Buffer from = rig().buffer(sevens), to = rig().zeros(sevens.size());
  for (const bool withUserEvent : {false, true}) {
    Words host(sevens.size());
    const Event read = startRead(from, host);
    const Event gate(withUserEvent ? clCreateUserEvent(rig().context, nullptr) : nullptr);
    startDriversWrite(to, host);
    EXPECT_EQ(statusOf(read), CL_COMPLETE);
    if (withUserEvent) check(clSetUserEventStatus(gate, CL_COMPLETE));
    EXPECT_TRUE(rig().read(to) == sevens);
  }
}

TEST(StagedTransfers, AUserEventThatNothingAwaitsPutsNoWriteBehindAGate) {
  if (ranElsewhere()) return;
  const Buffer state = rig().zeros(1);
  const Event parent = rig().launch(kernelOf(rig().buildNested(nestedSource()), "descend", state, 0U, 3000000U), {1});
  const Event unrelated(clCreateUserEvent(rig().context, nullptr));
  const Words host{5};
  startDriversWrite(state, host);
  EXPECT_EQ(statusOf(parent), CL_COMPLETE);
  check(clSetUserEventStatus(unrelated, CL_COMPLETE));
  EXPECT_EQ(rig().read(state), host);
}

TEST(StagedTransfers, KeepTheirOrderBehindAParentThatAwaitsAUserEvent) {
  if (ranElsewhere()) return;
  constexpr size_t kItems = 64;
  const Buffer hits = rig().zeros(kItems), copy = rig().zeros(kItems), other = rig().zeros(kItems);
  const Event gate(clCreateUserEvent(rig().context, nullptr));
  check(clEnqueueNDRangeKernel(rig().queue, kernelOf(rig().buildNested(nestedSource()), "wide", hits), 1, nullptr,
                               &kItems, nullptr, 1, gate.address(), nullptr));
  Words host(kItems);
  faults().takenAtOnce = host.data();
  const Event read = startRead(hits, host);
  check(clEnqueueWriteBuffer(rig().queue, copy, CL_FALSE, 0, bytesOf(host), host.data(), 0, nullptr, nullptr));
  const Words nines(kItems, 9);
  startDriversWrite(other, nines);
  EXPECT_GT(statusOf(read), CL_RUNNING);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(rig().read(copy), Words(kItems, 1));
  EXPECT_EQ(rig().read(other), nines);
}

TEST(StagedTransfers, AnEarlyOneIsHeldBackBehindAKernelButNotBehindOthers) {
  if (rerunWith({"REPRISE_TRANSFERS", onCountingDriver("staging")})) return;
  const Words many(1 << 24, 7), few(16, 9);
  const Buffer large = rig().zeros(many.size()), small = rig().zeros(few.size());
  const auto write = [](cl_mem to, const Words& from) {
    check(clEnqueueWriteBuffer(rig().queue, to, CL_FALSE, 0, bytesOf(from), from.data(), 0, nullptr, nullptr));
  };
  const auto lastWasHeldBack = [] {
    check(clFinish(rig().queue));
    return driverCounts().latestQueue != rig().queue.get();
  };
  write(large, many), write(small, few);
  EXPECT_FALSE(lastWasHeldBack());
  EXPECT_EQ(rig().read(small), few);

  static std::atomic<bool> mayEnd = false;
  const auto linger = [](void*) { comesTrue([] { return mayEnd.load(); }); };
  check(clEnqueueNativeKernel(rig().queue, linger, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr));
  write(large, few);
  mayEnd = true;
  EXPECT_TRUE(lastWasHeldBack());
  EXPECT_EQ(rig().read(large).front(), few.front());
}

}  // namespace
}  // namespace reprise::test
