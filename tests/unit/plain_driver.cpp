// What the compiler makes for a driver with nothing but OpenCL C 1.2, which none of the drivers here is.
#include <gmock/gmock.h>

#include <bit>

#include "executor/generator.hpp"
#include "runtime/programs/compiler_process.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

using Ints = std::vector<cl_int>;

CompileResult compilePlainly(const std::string& source, bool flatAddresses) {
  CompileRequest request;
  request.units.push_back({{"test.cl", source}, {"-cl-std=CL2.0"}, {}});
  request.target.extensions = {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"};
  request.target.features = {"__opencl_c_device_enqueue", "__opencl_c_generic_address_space"};
  request.target.native.flatAddresses = flatAddresses;
  return runtime::runCompiler(request);
}

template <class... Arguments>
Kernel plainKernel(const std::string& source, const char* name, const Arguments&... arguments) {
  const CompileResult result = compilePlainly(source, false);
  if (!result.success || !result.needsLowering) throw std::runtime_error("not lowered: " + result.log);
  driver::ExecutionTraits traits;
  traits.primitives = readFile(sourcePath("src/driver/cl/portable.cl"));
  const std::string generated =
      executor::generateSource({std::make_shared<Module>(result.module)}, traits, {.userKernels = true});
  return kernelOf(rig().build(generated, "-cl-std=CL1.2"), name, arguments..., cl_mem{});
}

TEST(PlainDriver, GetsAtomics) {
  const Buffer tally = rig().zeros(10);
  rig().run(plainKernel(readFile(sourcePath("tests/api/library/atomics.cl")), "count", tally), {1024}, {32});
  EXPECT_EQ(rig().read<cl_int>(tally), (Ints{523776, -1023, -1, 255, 0, -1024, std::bit_cast<int>(512.0F), 1, 1, 32}));
}

TEST(PlainDriver, ScansGroupsOfAnySize) {
  const Buffer out = rig().zeros(150);
  const Kernel kernel = plainKernel(
      "kernel void k(global int* out) { out[get_local_id(0)] = work_group_scan_exclusive_add((int)get_local_id(0)); }",
      "k", out);
  for (const int size : {1, 3, 34, 150}) {
    rig().run(kernel, {static_cast<size_t>(size)}, {static_cast<size_t>(size)});
    const Ints sums = rig().read<cl_int>(out);
    for (int i = 0; i < size; ++i) EXPECT_EQ(sums[i], i * (i - 1) / 2) << i << " of " << size;
  }
}

TEST(PlainDriver, MixesAddressSpacesOnlyIfTheyAreFlat) {
  const std::string source =
      "void set(int* p) { *p = 1; }\nkernel void k(global int* g) { int own;\nset(g); set(&own); }";
  EXPECT_TRUE(compilePlainly(source, true).success);
  EXPECT_THAT(compilePlainly(source, false).log,
              testing::AllOf(testing::HasSubstr("test.cl:3:"), testing::HasSubstr("one address space")));
}

}  // namespace
}  // namespace reprise::test
