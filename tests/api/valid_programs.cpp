// Programs that a driver with all of OpenCL C 2.0 builds, in forms that a source-to-source compiler can trip over.
#include <gmock/gmock.h>

#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

using Ints = std::vector<cl_int>;

Ints run(cl_program program, const char* kernel, size_t count, size_t items = 1) {
  const Buffer out = rig().zeros(count);
  rig().run(kernelOf(program, kernel, out), {items}, {items});
  return rig().read<cl_int>(out);
}

cl_program lowered() { return rig().buildNested(readFile(sourcePath("tests/api/valid_programs/forms.cl"))); }

TEST(ValidPrograms, NamesThatOnlyAnAttributeOrACastUses) {
  EXPECT_EQ(run(lowered(), "unrecordedNames", 6), (Ints{3, 127, 32, 8, 5, 1}));
}

TEST(ValidPrograms, ConstVariablesAsConstants) {
  EXPECT_EQ(run(lowered(), "constants", 7, 4), (Ints{3, 9, 5, 20, 1, 4, 16}));
  const auto sizes = info<std::array<size_t, 3>>(clGetKernelWorkGroupInfo, kernelOf(lowered(), "constants").get(),
                                                 rig().device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  EXPECT_THAT(sizes, testing::ElementsAre(4, 1, 1));
}

TEST(ValidPrograms, Digraphs) { EXPECT_EQ(run(lowered(), "digraphs", 2), (Ints{7, 12})); }

TEST(ValidPrograms, ArithmeticOnGenericAndNamedPointers) {
  EXPECT_EQ(run(lowered(), "differences", 8), (Ints{2, -2, 3, -3, 5, 1, 1, 0}));
}

TEST(ValidPrograms, OverloadsOnAddressSpaces) {
  EXPECT_EQ(run(lowered(), "overloads", 8), (Ints{1, 2, 0, 0, 0, 10, 20, 6}));
}

TEST(ValidPrograms, OwnFunctionsNamedLikeBuiltInsThatTheDriverLacks) {
  const std::string source = readFile(sourcePath("tests/api/valid_programs/own_built_ins.cl"));
  EXPECT_EQ(run(rig().build(source, "-cl-std=CL3.0"), "k", 4), (Ints{14, 6, 9, 10}));
  EXPECT_EQ(run(rig().buildNested(source, "-DNESTED"), "k", 4), (Ints{14, 6, 9, 10}));
}

// Each tests a macro that the layer adds, so it would be lowered.
TEST(ValidPrograms, GoToTheDriverIfOnlyItCanBuildThem) {
  const std::string oldStyle = R"(
    #if defined(__opencl_c_device_enqueue) || 1
    typedef int Step(int);
    Step next;
    int next(int x) { return x + 1; }
    #endif
    kernel void k(global int* out) { out[0] = next(41); })";
  EXPECT_EQ(run(rig().build(oldStyle, "-cl-std=CL3.0"), "k", 1), Ints{42});

  const Program unit = rig().newProgram(R"(
    #ifdef __opencl_c_pipes
    constant int read_pipe = 7;
    #else
    constant int read_pipe = 42;
    #endif
    kernel void k(global int* out) { out[0] = read_pipe; })");
  ASSERT_EQ(clCompileProgram(unit, 0, nullptr, "-cl-std=CL3.0", 0, nullptr, nullptr, nullptr, nullptr), CL_SUCCESS)
      << rig().buildLog(unit);
  const Program linked(clLinkProgram(rig().context, 0, nullptr, "", 1, unit.address(), nullptr, nullptr, nullptr));
  EXPECT_EQ(run(linked, "k", 1), Ints{42});
}

TEST(ValidPrograms, JumpsNearBarriers) {
  EXPECT_EQ(run(rig().buildNested(readFile(sourcePath("tests/api/valid_programs/jumps.cl"))), "parent", 16),
            (Ints{10, 20, 30, 0, 30, 0, 10, 20, 12, 13, 0, 11, 11, 2, 3, 0}));
}

}  // namespace
}  // namespace reprise::test
