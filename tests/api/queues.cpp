// Kernels, device queues and the events of parent launches, which are the layer's own.
#include <gmock/gmock.h>

#include <future>

#include "tests/support/process.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;

constexpr cl_queue_properties kOnDeviceFlags = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
constexpr size_t kItems = 64;

// Adds 1 to each word, through children.
Event launchParent(cl_command_queue queue, cl_mem hits, const std::vector<cl_event>& waits = {}) {
  Event event;
  check(clEnqueueNDRangeKernel(queue, kernelOf(nested(), "wide", hits), 1, nullptr, &kItems, nullptr, waits.size(),
                               waits.empty() ? nullptr : waits.data(), event.out()));
  return event;
}

cl_int creationStatus(std::vector<cl_queue_properties> list) {
  list.push_back(0);
  cl_int status = CL_SUCCESS;
  const Queue queue(clCreateCommandQueueWithProperties(rig().context, rig().device, list.data(), &status));
  return status;
}

TEST(DeviceQueues, AreCheckedAndTakeNoHostCommands) {
  EXPECT_EQ(creationStatus({CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE}), CL_INVALID_VALUE);
  EXPECT_EQ(creationStatus({CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE_DEFAULT}), CL_INVALID_VALUE);
  EXPECT_EQ(creationStatus({CL_QUEUE_PROPERTIES, kOnDeviceFlags, CL_QUEUE_SIZE, ~0U}), CL_INVALID_VALUE);
  EXPECT_EQ(creationStatus({CL_QUEUE_SIZE, 4096, CL_QUEUE_PROPERTIES, kOnDeviceFlags}), CL_SUCCESS);
  EXPECT_EQ(clFinish(rig().deviceQueue()), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(rig().deviceQueue(), 0, nullptr, nullptr), CL_INVALID_COMMAND_QUEUE);
}

TEST(DeviceQueues, HaveOneReplaceableDefault) {
  const Rig own;
  const auto defaultQueue = [&] {
    return info<cl_command_queue>(clGetCommandQueueInfo, own.queue, CL_QUEUE_DEVICE_DEFAULT);
  };
  EXPECT_EQ(defaultQueue(), nullptr);
  const Queue first = own.newQueue(kOnDeviceFlags | CL_QUEUE_ON_DEVICE_DEFAULT);
  const Queue again = own.newQueue(kOnDeviceFlags | CL_QUEUE_ON_DEVICE_DEFAULT);
  EXPECT_EQ(first.get(), again.get());
  EXPECT_EQ(info<cl_uint>(clGetCommandQueueInfo, first, CL_QUEUE_REFERENCE_COUNT), 2U);
  EXPECT_EQ(defaultQueue(), first.get());
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(own.context, own.device, own.queue), CL_INVALID_COMMAND_QUEUE);
  {
    const Queue other = own.newQueue(kOnDeviceFlags);
    check(clSetDefaultDeviceCommandQueue(own.context, own.device, other));
    EXPECT_EQ(defaultQueue(), other.get());
  }
  EXPECT_EQ(defaultQueue(), nullptr);
}

TEST(Kernels, ShowTheUsersProgramAndParameters) {
  const Kernel kernel = kernelOf(nested(), "descend");
  EXPECT_EQ(info<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM), nested());
  EXPECT_EQ(info<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), 3U);
  EXPECT_EQ(infoText(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "uint*");
  const cl_ulong value = 0;
  EXPECT_EQ(clSetKernelArg(kernel, 3, sizeof(value), &value), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof(value), &value), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clGetKernelArgInfo(kernel, 3, CL_KERNEL_ARG_NAME, 0, nullptr, nullptr), CL_INVALID_ARG_INDEX);

  const auto count = static_cast<cl_uint>(info<size_t>(clGetProgramInfo, nested(), CL_PROGRAM_NUM_KERNELS));
  std::vector<cl_kernel> all(count);
  EXPECT_EQ(clCreateKernelsInProgram(nested(), count - 1, all.data(), nullptr), CL_INVALID_VALUE);
  ASSERT_EQ(clCreateKernelsInProgram(nested(), count, all.data(), nullptr), CL_SUCCESS);
  for (auto* each : all) {
    EXPECT_THAT(nestedSource(), testing::HasSubstr(infoText(clGetKernelInfo, Kernel(each), CL_KERNEL_FUNCTION_NAME)));
  }
}

TEST(Kernels, AClonesArgumentsAreItsOwn) {
  const Buffer words = rig().buffer(Words{1, 2}), first = rig().zeros(2), second = rig().zeros(2);
  const Kernel kernel = kernelOf(rig().build(loopSource()), "advance", words, second, 5U);
  setArgument(kernel, 2, 10U);
  const Kernel clone(clCloneKernel(kernel, nullptr));
  setArgument(kernel, 1, first);
  setArgument(kernel, 2, 20U);
  rig().run(clone, {2});
  rig().run(kernel, {2});
  EXPECT_EQ(rig().read(first), (Words{21, 23}));
  EXPECT_EQ(rig().read(second), (Words{11, 13}));
}

TEST(Kernels, TakeANewBufferThatMayHaveAnOldHandle) {
  const Buffer words = rig().buffer(Words{1, 2});
  const Kernel kernel = kernelOf(rig().build(loopSource()), "advance");
  for (cl_uint round = 0; round < 50; ++round) {
    const Buffer out = rig().zeros(2 + round * 1000);
    for (int again = 0; again < 2; ++again) {
      setArgument(kernel, 0, words);
      setArgument(kernel, 1, out);
      setArgument(kernel, 2, round / 2);
    }
    rig().run(kernel, {2});
    const Words seen = rig().read(out);
    ASSERT_EQ(Words(seen.begin(), seen.begin() + 2), (Words{round / 2 + 1, round / 2 + 3}));
  }
}

TEST(Kernels, ShowNothingOfOneThatWasReleased) {
  const Program program = rig().newProgram(R"(
kernel void put(global uint* out, uint value) { *out = value + MORE; }
kernel void share(local uint* scratch) { *scratch = 0; })");
  const Buffer out = rig().zeros(1);
  const size_t one = 1;
  const auto references = [&] { return info<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT); };
  const auto localBytes = [](cl_kernel kernel) {
    return info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, rig().device, CL_KERNEL_LOCAL_MEM_SIZE);
  };
  for (const cl_uint more : {10, 20}) {
    check(clBuildProgram(program, 0, nullptr, ("-DMORE=" + std::to_string(more)).c_str(), nullptr, nullptr));
    const cl_ulong withNoArgument = localBytes(kernelOf(program, "share"));
    kernelOf(program, "share", Local{4096});
    EXPECT_EQ(localBytes(kernelOf(program, "share")), withNoArgument);
    for (cl_uint value = 0; value < 3; ++value) {
      rig().run(kernelOf(program, "put", out, value), {1});
      EXPECT_EQ(rig().read(out), Words{value + more});
      EXPECT_EQ(clEnqueueNDRangeKernel(rig().queue, kernelOf(program, "put", out), 1, nullptr, &one, nullptr, 0,
                                       nullptr, nullptr),
                CL_INVALID_KERNEL_ARGS);
    }
    check(clFinish(rig().queue));
  }
  EXPECT_EQ(references(), 1U);
}

TEST(Kernels, WithAnUnsetArgumentAreRefusedBehindAParent) {
  const Buffer hits = rig().zeros(kItems);
  const Kernel unset = kernelOf(rig().build(loopSource()), "advance");
  const Event gate(clCreateUserEvent(rig().context, nullptr));
  launchParent(rig().queue, hits, {gate});
  EXPECT_EQ(clEnqueueNDRangeKernel(rig().queue, unset, 1, nullptr, &kItems, nullptr, 0, nullptr, nullptr),
            CL_INVALID_KERNEL_ARGS);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(rig().read(hits), Words(kItems, 1));
}

TEST(Parents, AreRefusedAtCallTime) {
  const Buffer hits = rig().zeros(kItems);
  const Kernel parent = kernelOf(nested(), "wide", hits);
  const auto status = [&](cl_kernel kernel, cl_uint dimensions, size_t local, cl_uint waits) {
    return clEnqueueNDRangeKernel(rig().queue, kernel, dimensions, nullptr, &kItems, &local, waits, nullptr, nullptr);
  };
  EXPECT_EQ(status(kernelOf(nested(), "wide"), 1, 1, 0), CL_INVALID_KERNEL_ARGS);
  EXPECT_EQ(status(parent, 0, 1, 0), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(status(parent, 1, size_t{1} << 20, 0), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(status(parent, 1, 1, 1), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(rig().read(hits), Words(kItems));
}

TEST(Parents, HoldUpTheDriversCommandsAndOtherQueues) {
  const Buffer hits = rig().zeros(kItems), copy = rig().zeros(kItems);
  const Queue other = rig().newQueue();
  const Event gate(clCreateUserEvent(rig().context, nullptr));
  const Event parent = launchParent(rig().queue, hits, {gate});
  check(clEnqueueCopyBuffer(other, hits, copy, 0, 0, kItems * sizeof(cl_uint), 1, parent.address(), nullptr));
  check(clFlush(other));
  auto* const mapped = static_cast<cl_uint*>(clEnqueueMapBuffer(
      rig().queue, hits, CL_FALSE, CL_MAP_READ, 0, kItems * sizeof(cl_uint), 0, nullptr, nullptr, nullptr));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(other));
  check(clFinish(rig().queue));
  EXPECT_EQ(Words(mapped, mapped + kItems), Words(kItems, 1));
  check(clEnqueueUnmapMemObject(rig().queue, hits, mapped, 0, nullptr, nullptr));
  EXPECT_EQ(rig().read(copy), Words(kItems, 1));
}

// A blocking write promises only that the host's memory is free again.
TEST(Parents, FollowABlockingWrite) {
  const Buffer hits = rig().zeros(kItems);
  for (cl_uint round = 0; round < 300; ++round) {
    const Words start(kItems, round);
    check(clEnqueueWriteBuffer(rig().queue, hits, CL_TRUE, 0, kItems * sizeof(cl_uint), start.data(), 0, nullptr,
                               nullptr));
    launchParent(rig().queue, hits);
    ASSERT_EQ(rig().read(hits), Words(kItems, round + 1));
  }
}

TEST(Parents, DoNotRunAfterAFailedUserEvent) {
  const Buffer hits = rig().zeros(kItems);
  const Event gate(clCreateUserEvent(rig().context, nullptr));
  const Event first = launchParent(rig().queue, hits, {gate}), second = launchParent(rig().queue, hits, {first});
  check(clSetUserEventStatus(gate, -1));
  EXPECT_LT(finalStatus(first), 0);
  EXPECT_LT(finalStatus(second), 0);
  EXPECT_EQ(finalStatus(launchParent(rig().queue, hits)), CL_COMPLETE);
  EXPECT_EQ(rig().read(hits), Words(kItems, 1));
}

TEST(Parents, OvertakeEachOtherInAnOutOfOrderQueue) {
  const Queue queue = rig().newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Buffer late = rig().zeros(kItems), early = rig().zeros(kItems);
  const Event gate(clCreateUserEvent(rig().context, nullptr));
  const Event held = launchParent(queue, late, {gate}), free = launchParent(queue, early);
  check(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
  const Event behindBarrier = launchParent(queue, early);
  EXPECT_EQ(finalStatus(free), CL_COMPLETE);
  EXPECT_EQ(rig().read(early), Words(kItems, 1));
  EXPECT_GT(statusOf(held), CL_RUNNING);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue));
  EXPECT_EQ(statusOf(behindBarrier), CL_COMPLETE);
  EXPECT_EQ(rig().read(late), Words(kItems, 1));
  EXPECT_EQ(rig().read(early), Words(kItems, 2));
}

TEST(Parents, CallBackWithNoFurtherCallAndOutliveTheirQueue) {
  struct Calls {
    std::vector<cl_int> statuses;
    std::promise<void> done;
  } calls;
  const auto callback = [](cl_event, cl_int status, void* data) {
    auto& seen = *static_cast<Calls*>(data);
    seen.statuses.push_back(status);
    if (status == CL_COMPLETE) std::exchange(seen.done, {}).set_value();
  };
  const auto done = calls.done.get_future();
  const Buffer hits = rig().zeros(kItems);
  const Event gate(clCreateUserEvent(rig().context, nullptr));
  {
    const Event event = launchParent(rig().newQueue(), hits, {gate});
    for (const cl_int when : {CL_COMPLETE, CL_SUBMITTED, CL_RUNNING}) {
      check(clSetEventCallback(event, when, callback, &calls));
    }
  }
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_EQ(done.wait_for(120s), std::future_status::ready);
  EXPECT_THAT(calls.statuses, testing::ElementsAre(CL_SUBMITTED, CL_RUNNING, CL_COMPLETE));
  EXPECT_EQ(rig().read(hits), Words(kItems, 1));
}

TEST(Parents, HaveTimesBetweenThoseOfTheirNeighbours) {
  const Queue queue = rig().newQueue(CL_QUEUE_PROFILING_ENABLE);
  const Buffer hits = rig().zeros(kItems);
  const auto fill = [&] {
    const cl_uint zero = 0;
    Event event;
    check(clEnqueueFillBuffer(queue, hits, &zero, sizeof(zero), 0, sizeof(zero), 0, nullptr, event.out()));
    return event;
  };
  const Event before = fill(), parent = launchParent(queue, hits);
  check(clFinish(queue));
  const Event after = fill();
  check(clFinish(queue));
  const auto time = [](cl_event event, cl_uint name) { return info<cl_ulong>(clGetEventProfilingInfo, event, name); };
  EXPECT_LE(time(parent, CL_PROFILING_COMMAND_QUEUED), time(parent, CL_PROFILING_COMMAND_START));
  EXPECT_LE(time(before, CL_PROFILING_COMMAND_END), time(parent, CL_PROFILING_COMMAND_START));
  EXPECT_LT(time(parent, CL_PROFILING_COMMAND_START), time(parent, CL_PROFILING_COMMAND_COMPLETE));
  EXPECT_LE(time(parent, CL_PROFILING_COMMAND_COMPLETE), time(after, CL_PROFILING_COMMAND_START));
  EXPECT_EQ(info<cl_command_type>(clGetEventInfo, parent, CL_EVENT_COMMAND_TYPE), CL_COMMAND_NDRANGE_KERNEL);
  EXPECT_EQ(clGetEventProfilingInfo(launchParent(rig().queue, hits), CL_PROFILING_COMMAND_END, 0, nullptr, nullptr),
            CL_PROFILING_INFO_NOT_AVAILABLE);
  check(clFinish(rig().queue));
}

}  // namespace
}  // namespace reprise::test
