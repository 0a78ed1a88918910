// What the driver has to compile for a program that enqueues.
#include <gmock/gmock.h>

#include <set>

#include "reprise/cl_reprise_capacity.h"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

// The loop could wait for another work-item, so each child needs a driver launch.
const std::string kCostParent = R"(
kernel void sizes(global uint* groups, volatile global uint* go) {
  const uint items = get_global_id(0) + 1;
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(items), ^{
    while (*go == 0) {}
    if (get_global_id(0) == items - 1) groups[items - 1] = get_local_size(0);
  });
}
)";

const std::string kOther = R"(
kernel void other(global uint* out, ulong16 large) {
  local uint cells[8];
  cells[get_local_id(0)] = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = cells[get_local_size(0) - 1 - get_local_id(0)] + large.sf;
}
)";

cl_program costProgram() { return rig().buildNested(kCostParent + kOther); }

std::size_t entriesInExecutor(const std::string& source) {
  const ScratchFolder folder;
  writeFile(folder / "test.cl", source);
  const std::string text = runCommand({buildPath("bin/reprise"), "lower", folder / "test.cl"}).out;
  const std::string mark = "#define __RP_OF_ENTRY(";
  std::size_t count = 0;
  for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark, at + 1)) ++count;
  return count;
}

TEST(KernelsThatNoEnqueueReaches, StayOutOfTheExecutor) {
  EXPECT_EQ(entriesInExecutor(kCostParent), 2U);
  EXPECT_EQ(entriesInExecutor(kOther + kCostParent), 2U);
}

TEST(KernelsThatNoEnqueueReaches, DoNotEnlargeRecords) {
  const auto query = reinterpret_cast<clGetLaunchCapacityREPRISE_fn>(clGetExtensionFunctionAddressForPlatform(
      info<cl_platform_id>(clGetDeviceInfo, rig().device, CL_DEVICE_PLATFORM), "clGetLaunchCapacityREPRISE"));
  cl_launch_capacity_reprise with{}, without{};
  check(query(costProgram(), rig().device, &with));
  check(query(rig().buildNested(kCostParent), rig().device, &without));
  EXPECT_EQ(with.bytes_per_launch, without.bytes_per_launch);
}

TEST(KernelsThatNoEnqueueReaches, StillRunWithNonUniformGroups) {
  const Buffer out = rig().zeros(6);
  cl_ulong16 large{};
  large.s[15] = 10;
  rig().run(kernelOf(costProgram(), "other", out, large), {6}, {4});
  EXPECT_EQ(rig().read(out), (Words{13, 12, 11, 10, 15, 14}));
}

// PoCL compiles a kernel again for each group size.
TEST(ChildrenWithNoGroupSize, ShareAFew) {
  const Buffer groups = rig().zeros(260);
  rig().run(kernelOf(costProgram(), "sizes", groups, rig().buffer(Words{1})), {260});
  const Words sizes = rig().read(groups);
  for (cl_uint items = 1; items <= sizes.size(); ++items) {
    ASSERT_NE(sizes[items - 1], 0U) << "the child of " << items << " did not run";
    EXPECT_EQ(items % sizes[items - 1], 0U);
  }
  if (infoText(clGetDeviceInfo, rig().device, CL_DEVICE_VERSION).find("PoCL") == std::string::npos) return;
  EXPECT_THAT(std::set(sizes.begin(), sizes.end()), testing::ElementsAre(1, 16, 256));
}

}  // namespace
}  // namespace reprise::test
