// A live loop's released buffers are kept for its next ones, and the application must not be able to tell.
#include "tests/support/forced_loop.hpp"

namespace reprise::test {
namespace {

class BufferPool : public testing::Test {
 protected:
  // Returns whether this is the process to go on in.
  bool isReady() {
    if (rerunWith(forcedOn("live"))) return false;
    expectFusedBy("live", [&] { loop_.emplace().run(); });
    return true;
  }

  // Passes the loop's words through the buffer, which binds it.
  void use(cl_mem temporary) {
    enqueueUse(temporary);
    check(clFinish(rig().queue));
  }

  void enqueueUse(cl_mem temporary) {
    loop_->launch();
    copyWords(loop_->words, temporary);
    fillWords(loop_->words, 0);
    copyWords(temporary, loop_->words);
  }

  std::optional<Stirring> loop_;
};

TEST_F(BufferPool, GivesBuffersThatLookNew) {
  if (!isReady()) return;
  const long before = driverCounts().buffersCreated;
  for (int i = 0; i < 200; ++i) {
    const size_t size = Stirring::kBytes << i % 2;
    const cl_mem_flags flags = i % 3 == 0 ? CL_MEM_READ_WRITE : CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    const Buffer buffer = newBuffer(size, flags);
    ASSERT_EQ(info<size_t>(clGetMemObjectInfo, buffer.get(), CL_MEM_SIZE), size);
    ASSERT_EQ(info<cl_mem_flags>(clGetMemObjectInfo, buffer.get(), CL_MEM_FLAGS), flags);
    ASSERT_EQ(info<cl_uint>(clGetMemObjectInfo, buffer.get(), CL_MEM_MAP_COUNT), 0U);
    // The driver counts a running kernel's references too.
    ASSERT_TRUE(
        comesTrue([&] { return info<cl_uint>(clGetMemObjectInfo, buffer.get(), CL_MEM_REFERENCE_COUNT) == 1; }));
    use(buffer);
  }
  EXPECT_LT(driverCounts().buffersCreated - before, 20);
  EXPECT_TRUE(loop_->isRight());
}

TEST_F(BufferPool, ServesALoopThatNeverWaits) {
  if (!isReady()) return;
  const long before = driverCounts().buffersCreated;
  for (int i = 0; i < 1000; ++i) enqueueUse(newBuffer(Stirring::kBytes));
  EXPECT_LT(driverCounts().buffersCreated - before, 500);
  EXPECT_TRUE(loop_->isRight());
}

TEST_F(BufferPool, GivesALaterQueueNoBufferThatIsStillInUse) {
  if (!isReady()) return;
  for (int i = 0; i < 1000; ++i) enqueueUse(newBuffer(Stirring::kBytes));
  const Queue later = rig().newQueue();
  const Buffer buffer = newBuffer(Stirring::kBytes);
  const Words sevens(Stirring::kWords, 7);
  check(clEnqueueWriteBuffer(later, buffer, CL_TRUE, 0, Stirring::kBytes, sevens.data(), 0, nullptr, nullptr));
  check(clFinish(later));
  EXPECT_TRUE(loop_->isRight());
  EXPECT_EQ(rig().read(buffer), sevens);
}

TEST_F(BufferPool, TakesNoBufferThatIsStillRetained) {
  if (!isReady()) return;
  const Buffer kept = newBuffer(Stirring::kBytes);
  check(clRetainMemObject(kept));
  use(kept);
  const Words words = loop_->expectedWords();
  check(clReleaseMemObject(kept));
  use(newBuffer(Stirring::kBytes));
  EXPECT_EQ(rig().read(kept), words);
}

TEST_F(BufferPool, TakesNoParentOfASubBuffer) {
  if (!isReady()) return;
  Buffer parent = newBuffer(2 * Stirring::kBytes);
  const cl_buffer_region region{0, Stirring::kBytes};
  const Buffer part(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
  use(parent);
  const Words words = loop_->expectedWords();
  parent = Buffer();
  use(newBuffer(2 * Stirring::kBytes));
  EXPECT_EQ(rig().read(part), words);
}

TEST_F(BufferPool, DelaysNoDestructorCallback) {
  if (!isReady()) return;
  std::atomic<int> calls = 0;
  for (int i = 1; i <= 10; ++i) {
    use(newBuffer(Stirring::kBytes));
    {
      const Buffer buffer = newBuffer(Stirring::kBytes);
      check(clSetMemObjectDestructorCallback(
          buffer, [](cl_mem, void* calls) { ++*static_cast<std::atomic<int>*>(calls); }, &calls));
      use(buffer);
      ASSERT_EQ(calls, i - 1);
    }
    ASSERT_TRUE(comesTrue([&] { return calls == i; }));
  }
}

TEST_F(BufferPool, IsBounded) {
  if (!isReady()) return;
  const size_t before = driverCounts().bufferBytes;
  for (size_t i = 0; i < 400; ++i) use(newBuffer((64 << 10) + i));
  EXPECT_TRUE(comesTrue([&] { return driverCounts().bufferBytes < before + (8 << 20); }));
  const auto bound =
      std::min<cl_ulong>(1 << 30, info<cl_ulong>(clGetDeviceInfo, rig().device, CL_DEVICE_GLOBAL_MEM_SIZE) / 32);
  for (size_t i = 0; i < 60; ++i) use(newBuffer(bound / 16 + i));
  EXPECT_TRUE(comesTrue([&] { return driverCounts().bufferBytes <= before + bound; }));
  EXPECT_TRUE(loop_->isRight());
}

TEST_F(BufferPool, IsEmptiedBeforeAnAllocationFails) {
  if (!isReady()) return;
  constexpr size_t kMebibyte = 1 << 20;
  const size_t before = driverCounts().bufferBytes;
  for (size_t i = 0; i < 8; ++i) use(newBuffer(kMebibyte + i));
  ASSERT_GE(driverCounts().bufferBytes, before + 4 * kMebibyte);
  driverCounts().mostBufferBytes = before + 12 * kMebibyte;
  use(newBuffer(10 * kMebibyte));
  EXPECT_THAT(
      [] { newBuffer(13 * kMebibyte); },
      testing::ThrowsMessage<std::runtime_error>(testing::EndsWith(std::to_string(CL_MEM_OBJECT_ALLOCATION_FAILURE))));
  EXPECT_TRUE(loop_->isRight());
}

// Some drivers allocate a buffer at its first use, and free one only some time after its release.
TEST_F(BufferPool, IsEmptiedAndGivenTimeBeforeALaunchFails) {
  if (!isReady()) return;
  const Buffer word = rig().zeros(1);
  const Kernel mark = kernelOf(rig().build("kernel void mark(global uint* word) { ++*word; }"), "mark", word);
  use(newBuffer(Stirring::kBytes));
  driverCounts().launchesToRefuse = 5;
  rig().run(mark, {1});
  EXPECT_EQ(driverCounts().launchesToRefuse, 0);
  EXPECT_EQ(rig().read(word), Words{1});
  EXPECT_TRUE(loop_->isRight());
}

}  // namespace
}  // namespace reprise::test
