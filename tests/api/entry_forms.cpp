// A child that runs as loops between its barriers, or with its last store put off, computes what the driver's own
// launch of that kernel does.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "tests/support/paths.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

constexpr std::array kKernels = {"scan", "calls", "types", "exits", "pointer", "store", "idle"};

void expectSameAsChild(cl_uint which, cl_uint4 shape) {
  cl_program program = rig().buildNested(readFile(sourcePath("tests/api/entry_forms/kernels.cl")));
  Words words(shape.s[0] * shape.s[1]);
  std::ranges::generate(words, std::mt19937(which));
  const Buffer in = rig().buffer(words), direct = rig().buffer(words), nested = rig().buffer(words);
  const std::string name = std::string(kKernels.at(which)) + "_kernel";
  rig().run(kernelOf(program, name.c_str(), in, direct), {shape.s[0], shape.s[1]}, {shape.s[2], shape.s[3]});
  rig().run(kernelOf(program, "parent", in, nested, which, shape), {1});
  EXPECT_NE(rig().read(direct), words) << name;
  EXPECT_TRUE(rig().read(nested) == rig().read(direct)) << name << " on " << words.size() << " work-items";
}

TEST(EntryForms, MatchTheDriverInOneDimension) {
  for (cl_uint which = 0; which < kKernels.size(); ++which) {
    for (const cl_uint groups : {3, 8191}) expectSameAsChild(which, {{96 * groups, 1, 96, 1}});
  }
}

TEST(EntryForms, MatchTheDriverInTwoDimensions) {
  for (const cl_uint which : {0, 2, 5, 6}) expectSameAsChild(which, {{15, 12, 5, 4}});
  expectSameAsChild(5, {{520, 12, 5, 4}});
}

}  // namespace
}  // namespace reprise::test
