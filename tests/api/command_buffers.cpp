// cl_khr_command_buffer and its mutable dispatch. The folder beside this file tests cl_reprise_loop.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <set>

#include "tests/api/command_buffers/recorder.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;
using testing::Not;

Words counting(size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 0);
  return words;
}

cl_uint bufferState(const Recorder& commands) {
  return info<cl_uint>(khr().clGetCommandBufferInfoKHR, commands, CL_COMMAND_BUFFER_STATE_KHR);
}

TEST(CommandBuffer, RunsCopiesFillsAndKernelsInOrder) {
  const Buffer a = rig().buffer(counting(8)), b = rig().zeros(8), c = rig().zeros(8);
  const Recorder commands;
  cl_uint pattern = 9;
  check(commands.tryTo(khr().clCommandFillBufferKHR, a, &pattern, 4, 16, 8));
  pattern = 0;
  const size_t from[] = {4, 0, 0}, to[] = {0, 0, 0}, region[] = {8, 2, 1};
  check(commands.tryTo(khr().clCommandCopyBufferRectKHR, a, b, +from, +to, +region, 16, 0, 0, 0));
  check(commands.tryTo(khr().clCommandBarrierWithWaitListKHR));
  commands.launch(recordedKernel("blend", b, c, 100U), 4);
  check(commands.tryTo(khr().clCommandCopyBufferKHR, c, c, 0, 24, 8));
  commands.finalise();
  EXPECT_EQ(rig().read(a), counting(8)) << "recording ran something";
  commands.enqueue();
  EXPECT_EQ(rig().read(b), (Words{1, 2, 9, 6, 0, 0, 0, 0}));
  EXPECT_EQ(rig().read(c), (Words{107, 129, 127, 109, 0, 0, 107, 129}));
}

TEST(CommandBuffer, CopiesAndFillsImages) {
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  const auto image = [&] { return Buffer(clCreateImage2D(rig().context, 0, &format, 2, 2, 0, nullptr, nullptr)); };
  const Buffer first = image(), second = image(), in = rig().buffer(Words{5, 6}), out = rig().zeros(4);
  const size_t corner[] = {0, 0, 0}, below[] = {0, 1, 0}, row[] = {2, 1, 1}, all[] = {2, 2, 1};
  const cl_uint colour[] = {1, 2, 3, 4};
  const Recorder commands;
  check(commands.tryTo(khr().clCommandFillImageKHR, second, +colour, +corner, +all));
  check(commands.tryTo(khr().clCommandCopyBufferToImageKHR, in, first, 0, +corner, +row));
  check(commands.tryTo(khr().clCommandCopyImageKHR, first, second, +corner, +below, +row));
  check(commands.tryTo(khr().clCommandCopyImageToBufferKHR, second, out, +corner, +all, 0));
  EXPECT_EQ(commands.tryTo(khr().clCommandFillImageKHR, second, +colour, +below, +all), CL_INVALID_VALUE);
  EXPECT_EQ(commands.tryTo(khr().clCommandFillImageKHR, in, +colour, +corner, +row), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(commands.tryTo(khr().clCommandCopyImageKHR, first, first, +corner, +corner, +row), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(commands.tryTo(khr().clCommandCopyImageToBufferKHR, second, in, +corner, +all, 0), CL_INVALID_VALUE);
  commands.finalise();
  commands.enqueue();
  EXPECT_EQ(rig().read(out), (Words{0x04030201, 0x04030201, 5, 6}));
}

TEST(CommandBuffer, CopiesAndFillsSvm) {
  auto* const svm = static_cast<cl_uint*>(clSVMAlloc(rig().context, CL_MEM_READ_WRITE, 16, 0));
  const cl_uint pattern = 7;
  Words host(4);
  const Recorder commands;
  check(commands.tryTo(khr().clCommandSVMMemFillKHR, svm, &pattern, 4, 16));
  check(commands.tryTo(khr().clCommandSVMMemcpyKHR, host.data(), svm, 12));
  EXPECT_EQ(commands.tryTo(khr().clCommandSVMMemcpyKHR, svm + 1, svm, 8), CL_MEM_COPY_OVERLAP);
  commands.finalise();
  commands.enqueue();
  check(clFinish(rig().queue));
  EXPECT_EQ(host, (Words{7, 7, 7, 0}));
  clSVMFree(rig().context, svm);
}

TEST(CommandBuffer, RefusesBadCommandsWhenTheyAreRecorded) {
  const Context context = otherContext();
  const Buffer a = rig().zeros(8), foreign(clCreateBuffer(context, 0, 32, nullptr, nullptr));
  const cl_uint pattern = 0;
  const Recorder commands;
  const auto copy = khr().clCommandCopyBufferKHR;
  EXPECT_EQ(commands.tryTo(copy, a, foreign, 0, 0, 4), CL_INVALID_CONTEXT);
  EXPECT_EQ(commands.tryTo(copy, a, nullptr, 0, 0, 4), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(commands.tryTo(copy, a, a, 0, 4, 8), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(commands.tryTo(copy, a, a, 0, SIZE_MAX - 1, 4), CL_INVALID_VALUE);
  EXPECT_EQ(commands.tryTo(khr().clCommandFillBufferKHR, a, &pattern, 3, 0, 6), CL_INVALID_VALUE);
  EXPECT_EQ(commands.tryTo(khr().clCommandFillBufferKHR, a, &pattern, 4, 2, 4), CL_INVALID_VALUE);
  const size_t one = 1;
  EXPECT_EQ(commands.tryTo(khr().clCommandNDRangeKernelKHR, tally(a), 4, nullptr, &one, nullptr),
            CL_INVALID_WORK_DIMENSION);
  const cl_sync_point_khr unknown = 1;
  EXPECT_EQ(khr().clCommandBarrierWithWaitListKHR(commands, nullptr, nullptr, 1, &unknown, nullptr, nullptr),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
  EXPECT_EQ(commands.tryLoop(times(1)), CL_INVALID_OPERATION);
  commands.finalise();
  EXPECT_EQ(commands.tryTo(copy, a, a, 0, 4, 4), CL_INVALID_OPERATION);
  EXPECT_EQ(khr().clFinalizeCommandBufferKHR(commands), CL_INVALID_OPERATION);
  EXPECT_EQ(khr().clRetainCommandBufferKHR(reinterpret_cast<cl_command_buffer_khr>(a.get())),
            CL_INVALID_COMMAND_BUFFER_KHR);
}

TEST(CommandBuffer, RefusesExactlyTheRectanglesThatOverlapOrStickOut) {
  constexpr size_t kBytes = 256;
  const Buffer buffer = rig().zeros(kBytes / 4);
  const Recorder commands;
  std::mt19937 random(1);
  std::set<cl_int> seen;
  for (int trial = 0; trial < 2000; ++trial) {
    const size_t region[] = {1 + random() % 4, 1 + random() % 3, 1 + random() % 3};
    const size_t row = region[0] + random() % 6, slice = row * (region[1] + random() % 4);
    size_t origins[2][3];
    std::set<size_t> bytes;
    for (auto& origin : origins) {
      for (size_t& coordinate : origin) coordinate = random() % 5;
      for (size_t i = 0; i < region[0] * region[1] * region[2]; ++i) {
        bytes.insert(origin[0] + i % region[0] + (origin[1] + i / region[0] % region[1]) * row +
                     (origin[2] + i / region[0] / region[1]) * slice);
      }
    }
    cl_int expected = bytes.size() == 2 * region[0] * region[1] * region[2] ? CL_SUCCESS : CL_MEM_COPY_OVERLAP;
    if (*bytes.rbegin() >= kBytes) expected = CL_INVALID_VALUE;
    seen.insert(expected);
    ASSERT_EQ(commands.tryTo(khr().clCommandCopyBufferRectKHR, buffer, buffer, +origins[0], +origins[1], +region, row,
                             slice, row, slice),
              expected)
        << "trial " << trial;
  }
  EXPECT_EQ(seen.size(), 3);
}

TEST(CommandBuffer, OutlivesItsKernelItsQueueAndItsOwnHandle) {
  const Buffer state = rig().zeros(2);
  const Event gate = userEvent();
  Event done;
  {
    const Recorder commands(rig().newQueue(CL_QUEUE_PROFILING_ENABLE));
    commands.launch(tally(state));
    commands.finalise();
    commands.enqueue(gate, done.out());
  }
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_EQ(finalStatus(done), CL_COMPLETE);
  EXPECT_EQ(rig().read(state)[0], 1);
  EXPECT_EQ(info<cl_command_type>(clGetEventInfo, done, CL_EVENT_COMMAND_TYPE), CL_COMMAND_COMMAND_BUFFER_KHR);
  EXPECT_LE(info<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_START),
            info<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_END));
}

TEST(CommandBuffer, ATightLoopKeepsItsPlaceAmongOtherCommands) {
  constexpr cl_uint kBursts = 20, kInBurst = 1000;
  const Buffer state = rig().zeros(2), seen = rig().zeros(kBursts);
  const Recorder commands;
  commands.launch(tally(state));
  commands.finalise();
  Words expected;
  for (cl_uint burst = 0; burst < kBursts; ++burst) {
    for (cl_uint i = 0; i < kInBurst; ++i) commands.enqueue();
    check(clEnqueueCopyBuffer(rig().queue, state, seen, 0, 4 * burst, 4, 0, nullptr, nullptr));
    expected.push_back((burst + 1) * kInBurst);
  }
  EXPECT_EQ(rig().read(seen), expected);
}

TEST(MutableDispatch, AnUpdateLeavesPendingWorkAsItWas) {
  const Buffer state = rig().zeros(2);
  const Recorder commands(rig().queue, CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
  auto* const command = commands.launch(tally(state));
  commands.finalise();
  const Event gate = userEvent();
  commands.enqueue(gate);
  commands.enqueue();
  const cl_ushort step = 100;
  EXPECT_EQ(update(commands, {change(command, {2, sizeof(step), &step})}), CL_SUCCESS);
  commands.enqueue();
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(rig().read(state)[0], 102);
}

TEST(MutableDispatch, AFailedUpdateChangesNothing) {
  const Buffer state = rig().zeros(2);
  const Recorder commands, immutable(rig().queue, 0);
  auto *const command = commands.launch(tally(state)), *const stranger = immutable.launch(tally(state));
  const cl_ushort step = 100;
  const cl_mutable_dispatch_arg_khr good{2, sizeof(step), &step}, bad{3, sizeof(step), &step};
  EXPECT_EQ(update(commands, {change(command, good)}), CL_INVALID_OPERATION);
  commands.finalise();
  immutable.finalise();
  EXPECT_EQ(update(immutable, {change(stranger, good)}), CL_INVALID_OPERATION);
  EXPECT_EQ(update(commands, {change(command, good), change(command, bad)}), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(update(commands, {change(command, good), change(stranger, good)}), CL_INVALID_MUTABLE_COMMAND_KHR);
  commands.enqueue();
  EXPECT_EQ(rig().read(state)[0], 1);
}

TEST(MutableDispatch, SuppliesAMissingArgumentAndAnotherRange) {
  const Buffer from = rig().buffer(counting(4)), to = rig().zeros(4);
  const Recorder commands;
  auto* const command = commands.launch(recordedKernel("blend", from, to), 4);
  commands.finalise();
  EXPECT_EQ(bufferState(commands), CL_COMMAND_BUFFER_STATE_FINALIZED_KHR);
  EXPECT_EQ(commands.tryLoop(times(1)), CL_INVALID_OPERATION);
  const cl_uint salt = 10;
  const size_t offset = 1, items = 2;
  const cl_mutable_dispatch_arg_khr argument{2, sizeof(salt), &salt};
  auto config = change(command, argument);
  config.global_work_offset = &offset;
  config.global_work_size = &items;
  ASSERT_EQ(update(commands, {config}), CL_SUCCESS);
  EXPECT_EQ(bufferState(commands), CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
  EXPECT_EQ(info<size_t>(khr().clGetMutableCommandInfoKHR, command, CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR), items);
  commands.enqueue();
  EXPECT_EQ(rig().read(to), (Words{0, 13, 11, 0}));
}

TEST(DriversOwn, IsKeptOnRequest) {
  if (rerunWith({"REPRISE_COMMAND_BUFFERS=0"})) return;
  EXPECT_THAT(infoText(clGetDeviceInfo, rig().device, CL_DEVICE_EXTENSIONS), Not(HasSubstr("cl_reprise_loop")));
  auto* const platform = info<cl_platform_id>(clGetDeviceInfo, rig().device, CL_DEVICE_PLATFORM);
  // A function that came after the revision of Debian's PoCL.
  const bool old = infoText(clGetPlatformInfo, platform, CL_PLATFORM_VERSION).find("PoCL 3.1") != std::string::npos;
  EXPECT_TRUE(!old || clGetExtensionFunctionAddressForPlatform(platform, "clCommandSVMMemcpyKHR") == nullptr);
  reprise_loop_api api{};
  EXPECT_EQ(reprise_load_loop_api(rig().device, &api), CL_INVALID_OPERATION);
}

TEST(DriversOwn, AProgramThatNeverAsksForTheVersionIsTold) {
  auto* const platform = info<cl_platform_id>(clGetDeviceInfo, rig().device, CL_DEVICE_PLATFORM);
  if (const auto child = rerunWith({})) {
    const bool old = infoText(clGetPlatformInfo, platform, CL_PLATFORM_VERSION).find("PoCL 3.1") != std::string::npos;
    EXPECT_EQ(child->err.find("REPRISE_COMMAND_BUFFERS=0") != std::string::npos, old) << child->err;
    return;
  }
  const auto function = [&]<class Type>(const char* name, Type) {
    return reinterpret_cast<Type>(clGetExtensionFunctionAddressForPlatform(platform, name));
  };
  const reprise_command_buffer_api types{};
  auto* const commands =
      function("clCreateCommandBufferKHR", types.clCreateCommandBufferKHR)(1, rig().queue.address(), nullptr, nullptr);
  // Revision 0.9.0 has the source where the properties now are.
  const Buffer source = rig().zeros(1);
  EXPECT_EQ(function("clCommandCopyBufferKHR", types.clCommandCopyBufferKHR)(
                commands, nullptr, reinterpret_cast<const cl_properties*>(source.get()), source, nullptr, 0, 4, 0, 0,
                nullptr, nullptr, nullptr),
            CL_INVALID_VALUE);
  check(function("clReleaseCommandBufferKHR", types.clReleaseCommandBufferKHR)(commands));
}

}  // namespace
}  // namespace reprise::test
