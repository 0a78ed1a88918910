// Program binaries that pass between runs with the layer and runs without it.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include "tests/strict_driver/strict_driver.hpp"
#include "tests/support/binaries.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

const std::string kNoLayer = "OPENCL_LAYERS";
const std::string kStrictDriver = buildPath("tests/libstrict_driver.so");
const std::string kOnStrictDriver = "OPENCL_LAYERS=" + kStrictDriver + ":" + buildPath("lib/libreprise.so");
const std::string kCounter = "kernel void k(global uint* out) { ++*out; }";
constexpr cl_command_queue_properties kOnDevice = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

// Runs the test's body once in each environment, in order. The runs share a cache and the file that save() writes.
// False in those runs.
bool ranInSteps(const std::vector<Environment>& steps) {
  if (isRerun()) return false;
  const ScratchFolder folder;
  for (std::size_t i = 0; i < steps.size() && !testing::Test::HasFailure(); ++i) {
    Environment environment{"STEP=" + std::to_string(i), "SAVED=" + folder / "saved", "REPRISE_CACHE=" + folder.path()};
    environment.insert(environment.end(), steps[i].begin(), steps[i].end());
    rerunWith(environment);
  }
  return true;
}
int step() { return std::stoi(std::getenv("STEP")); }

void save(cl_program program) { writeFile(std::getenv("SAVED"), binaryOf(program)); }

Program loaded(const std::string& binary, const char* options = "") {
  Program program = loadBinary(binary);
  check(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr), "clBuildProgram");
  return program;
}
Program loadSaved(const char* options = "") { return loaded(readFile(std::getenv("SAVED")), options); }

const std::string kDebug = "REPRISE_LOG=debug";

// Loads the binary and runs it. Needs kDebug.
bool hasKnownSource(const std::string& binary) {
  const Buffer out = rig().zeros(1);
  const auto messages = messagesDuring([&] { rig().run(kernelOf(loaded(binary), "k", out), {1}); });
  EXPECT_EQ(rig().read(out), Words{1});
  return messages.find("has the source of a binary") != std::string::npos;
}

TEST(SavedBinary, RunsWithTheLayerOrWithoutItOrItsCache) {
  if (ranInSteps({{}, {kDebug, kNoLayer}, {kDebug, "REPRISE_CACHE_SIZE=0"}, {kDebug}})) return;
  if (step() == 0) return save(rig().build(kCounter));
  const auto binary = readFile(std::getenv("SAVED"));
  EXPECT_EQ(hasKnownSource(binary), step() == 3);
  if (step() != 3) return;
  EXPECT_TRUE(hasKnownSource(binaryOf(loaded(binary))));
  // Most other drivers refuse a binary that is padded.
  if (infoText(clGetDeviceInfo, rig().device, CL_DEVICE_VERSION).find("PoCL") == std::string::npos) return;
  EXPECT_TRUE(hasKnownSource(binary + std::string(7, '\0')));
}

// On a driver with only uniform groups, the layer has to compile the source for this launch.
TEST(SavedBinary, StillLeadsToItsSource) {
  if (ranInSteps({{}, {}})) return;
  if (step() == 0) return save(rig().build("kernel void k(global uint* out) { atomic_inc(out); }", "-cl-std=CL3.0"));
  const Buffer out = rig().zeros(1);
  rig().run(kernelOf(loadSaved(), "k", out), {7}, {4});
  EXPECT_EQ(rig().read(out), Words{7});
}

TEST(SavedBinary, MayComeFromSeveralSources) {
  if (ranInSteps({{kDebug}})) return;
  const auto binary = binaryOf(rig().build(kCounter));
  const auto respaced = binaryOf(rig().build(kCounter + "  // a comment"));
  EXPECT_TRUE(hasKnownSource(binary));
  EXPECT_TRUE(hasKnownSource(respaced));
  const auto relaxed = binaryOf(rig().build(kCounter, "-cl-mad-enable"));
  EXPECT_EQ(hasKnownSource(relaxed), relaxed != binary && relaxed != respaced);
}

TEST(ForeignBinary, OutlivesItsHandleWhileAKernelDoes) {
  if (ranInSteps({{kNoLayer}, {kOnStrictDriver}})) return;
  if (step() == 0) return save(rig().build(kCounter));
  const Buffer out = rig().zeros(1);
  const Kernel kernel = kernelOf(loadSaved(), "k", out);
  for (int i = 0; i < 2000; ++i) rig().launch(kernel, {1}, {1});
  rig().run(Kernel(clCloneKernel(kernel, nullptr)), {1});
  EXPECT_EQ(rig().read(out), Words{2001});
}

TEST(ForeignBinary, GetsTheDriversDeviceQueues) {
  if (ranInSteps({{kNoLayer}, {kOnStrictDriver}})) return;
  if (step() == 0) return save(rig().build("kernel void k(global ulong* out, ulong queue) { *out = queue; }"));
  rig().deviceQueue();
  const auto& inDriver =
      *static_cast<DriverDeviceQueues*>(dlsym(dlopen(kStrictDriver.c_str(), RTLD_NOW), "deviceQueues"));
  auto* const first = inDriver.newest;
  ASSERT_NE(first, nullptr);
  EXPECT_EQ(inDriver.byDefault, first);

  const auto largest = info<cl_uint>(clGetDeviceInfo, rig().device, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE);
  const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, kOnDevice, CL_QUEUE_SIZE, largest, 0};
  const Queue second(clCreateCommandQueueWithProperties(rig().context, rig().device, list, nullptr));
  ASSERT_NE(inDriver.newest, first);
  const Buffer out = rig().zeros(2);
  rig().run(kernelOf(loadSaved(), "k", out, second), {1});
  EXPECT_EQ(rig().read<cl_command_queue>(out).front(), inDriver.newest);

  EXPECT_EQ(inDriver.byDefault, first);
  check(clSetDefaultDeviceCommandQueue(rig().context, rig().device, second));
  EXPECT_EQ(inDriver.byDefault, inDriver.newest);
}

TEST(ForeignBinary, EnqueuesWhereTheDriverCan) {
  if (!isIntel()) {
    GTEST_SKIP() << "needs a driver with device enqueue of its own, such as Intel's";
  }
  if (ranInSteps({{kNoLayer}, {}})) return;
  if (step() == 0) {
    return save(rig().buildNested(R"(kernel void k(global uint* out, queue_t queue) {
      enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ out[0] = 6; });
      enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ out[1] = 7; });
    })"));
  }
  rig().deviceQueue();
  const Queue other = rig().newQueue(kOnDevice);
  const Buffer out = rig().zeros(2);
  rig().run(kernelOf(loadSaved("-cl-std=CL2.0"), "k", out, other), {1});
  EXPECT_EQ(rig().read(out), (Words{6, 7}));
}

}  // namespace
}  // namespace reprise::test
