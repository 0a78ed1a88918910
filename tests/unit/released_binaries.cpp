// The files in released_binaries/ are what CL_PROGRAM_BINARIES gave under release 0.1.0. They must never be made anew.
#include <gtest/gtest.h>

#include "runtime/programs/binary.hpp"
#include "tests/support/binaries.hpp"
#include "tests/support/paths.hpp"

namespace reprise::test {
namespace {

std::string released(const std::string& name) { return readFile(sourcePath("tests/unit/released_binaries/" + name)); }

cl_uint resultOf(const std::string& binary) {
  const Program program = loadBinary(binary);
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  rig().deviceQueue();
  const Buffer out = rig().zeros(1);
  rig().run(kernelOf(program, "k", out), {1});
  return rig().read(out).front();
}

TEST(ReleasedBinary, OfALoweredProgramRuns) { EXPECT_EQ(resultOf(released("lowered.bin")), 42U); }

// It holds a binary of Rusticl's, in whose place the test puts this driver's.
TEST(ReleasedBinary, OfAPlainProgramRuns) {
  const auto bytes = released("plain.bin");
  auto binary = runtime::decodeBinary(bytes);
  ASSERT_EQ(runtime::encodeBinary(binary), bytes);
  const auto& unit = binary.programSource.units.at(0);
  binary.driverBinary = binaryOf(rig().build(unit.source.text, unit.options.at(0)));
  EXPECT_EQ(resultOf(runtime::encodeBinary(binary)), 42U);
}

}  // namespace
}  // namespace reprise::test
