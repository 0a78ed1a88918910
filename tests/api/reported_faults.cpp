// Faults that users have met in other drivers' device enqueue. A parent with no device queue is in budget.cpp, and a
// queue that PyOpenCL passes as an argument is the example tree_sum.py.
#include <gtest/gtest.h>

#include "tests/support/process.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

TEST(ReportedFaults, QueuesOfTheLargestSizeAllocateLittle) {
  ASSERT_TRUE(runChain(rig(), nested(), 10));
  const auto largest = info<cl_uint>(clGetDeviceInfo, rig().device, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE);
  const cl_queue_properties properties[] = {
      CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_SIZE, largest, 0};
  const std::size_t before = residentBytes();
  std::vector<Queue> queues;
  for (int i = 0; i < 1000; ++i) {
    cl_int status = CL_SUCCESS;
    queues.emplace_back(clCreateCommandQueueWithProperties(rig().context, rig().device, properties, &status));
    ASSERT_EQ(status, CL_SUCCESS) << "queue " << i;
    ASSERT_EQ(info<cl_uint>(clGetCommandQueueInfo, queues.back(), CL_QUEUE_SIZE), largest);
  }
  EXPECT_TRUE(runChain(rig(), nested(), 10));
  EXPECT_LT(residentBytes(), before + (std::size_t{32} << 20));
}

TEST(ReportedFaults, AProgramFromItsBinaryStillEnqueues) {
  std::vector<unsigned char> binary(info<size_t>(clGetProgramInfo, nested(), CL_PROGRAM_BINARY_SIZES));
  const unsigned char* bytes = binary.data();
  check(clGetProgramInfo(nested(), CL_PROGRAM_BINARIES, sizeof(bytes), &bytes, nullptr));

  Rig other;
  other.deviceQueue();
  const size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  const Program reloaded(clCreateProgramWithBinary(other.context, 1, &other.device, &size, &bytes, nullptr, &status));
  ASSERT_EQ(status, CL_SUCCESS);
  ASSERT_EQ(clBuildProgram(reloaded, 0, nullptr, "", nullptr, nullptr), CL_SUCCESS) << other.buildLog(reloaded);
  EXPECT_TRUE(runChain(other, reloaded, 100));
}

// One thread does it all, so an enqueue that waited for the user event would never return.
TEST(ReportedFaults, AnUnfinishedUserEventBlocksNoEnqueue) {
  const Buffer hits = rig().zeros(100);
  const Kernel parent = kernelOf(nested(), "wide", hits);
  const Event gate(clCreateUserEvent(rig().context, nullptr));
  const size_t items = 100;
  Event first;
  check(clEnqueueNDRangeKernel(rig().queue, parent, 1, nullptr, &items, nullptr, 1, gate.address(), first.out()));
  rig().launch(parent, {items});
  Words result(items);
  Event read;
  check(clEnqueueReadBuffer(rig().queue, hits, CL_FALSE, 0, items * sizeof(cl_uint), result.data(), 0, nullptr,
                            read.out()));
  check(clFlush(rig().queue));

  // Another queue is not held up, and nothing has run ahead of the gate.
  const Rig other = rig().withOwnQueue();
  EXPECT_TRUE(runChain(other, nested(), 10));
  EXPECT_GT(statusOf(first), CL_RUNNING);

  check(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_EQ(finalStatus(read), CL_COMPLETE);
  EXPECT_EQ(result, Words(items, 2));
}

// The benchmark's `scaling` rows show that they cause no slowdown.
TEST(ReportedFaults, ThousandsOfUnreleasedEventsDoNoHarm) {
  constexpr cl_uint kLinks = 20000;
  const Buffer state = rig().zeros(1);
  cl_uint expected = 0;
  for (int launch = 0; launch < 5; ++launch) {
    rig().run(kernelOf(nested(), "leak", state, kLinks, 1U), {1});
    ++expected;
    for (cl_uint i = 0; i < kLinks; ++i) expected = expected * 3U + i;
    ASSERT_EQ(rig().read(state), Words{expected});
  }
}

}  // namespace
}  // namespace reprise::test
