// The copy of a kernel that is lowered for fusion must be the program that the driver read.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "tests/support/fusion.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

constexpr size_t kWords = 16;

// The kernel adds its values to `out`, so a single fused launch with other values shows in the sums.
void expectTheSameWhenFused(const std::string& source, const std::string& options) {
  const Buffer out = rig().zeros(kWords);
  const Kernel kernel = kernelOf(rig().build(source, options), "k", out);
  rig().run(kernel, {1});
  Words expected = rig().read(out);
  ASSERT_NE(expected, Words(kWords));
  constexpr cl_uint kLaunches = 500;
  expectFused(kLaunches, [&] {
    for (cl_uint i = 0; i < kLaunches; ++i) rig().launch(kernel, {1});
    check(clFinish(rig().queue));
  });
  for (cl_uint& sum : expected) sum *= 1 + kLaunches;
  EXPECT_EQ(rig().read(out), expected);
}

TEST(FusedCopies, SeeTheDriversMacrosAndHeaders) {
  if (ranOn({"interpreter"})) return;
  const ScratchFolder folder;
  std::filesystem::current_path(folder.path());
  std::filesystem::create_directory("option");
  std::ofstream("config.h") << "#define CONFIG 1\n";
  std::ofstream("option/config.h") << "#define CONFIG 2\n";
  expectTheSameWhenFused(readFile(sourcePath("tests/api/fused_copies/macros.cl")),
                         "-I option -DRELEASE=__clang_major__");
}

// The layer's OpenCL C 3.0 has generic pointers, where the driver's may not.
TEST(FusedCopies, HaveTheDriversLanguageFeatures) {
  if (ranOn({"interpreter"})) return;
  expectTheSameWhenFused(R"(
    void add(uint* to, uint value) { *to += value; }
    kernel void k(global uint* out) {
      uint own = __OPENCL_C_VERSION__;
      uint* pointer = &own;
      add(pointer, _Generic(pointer, private uint*: 1, default: 2));
      out[0] += own;
    })",
                         "-cl-std=CL3.0");
}

}  // namespace
}  // namespace reprise::test
