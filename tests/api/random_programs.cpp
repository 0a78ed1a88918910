// Generated programs against the generator's model. With --native, a driver that has OpenCL C 2.0 checks the model.
#include <gtest/gtest.h>

#include "tests/api/random_programs/generator.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/seeds.hpp"

namespace reprise::test {
namespace {

class RandomPrograms : public testing::TestWithParam<unsigned> {};

TEST_P(RandomPrograms, ComputeWhatTheModelDoes) {
  const RandomProgram program = randomProgram(GetParam());
  SCOPED_TRACE(program.source);
  const Buffer out = rig().buffer(program.initial);
  rig().run(kernelOf(rig().buildNested(program.source, isNative() ? "-w -DNATIVE" : "-w"), "k", out), {1});
  EXPECT_EQ(rig().read(out), program.expected);
}

const unsigned kFirstSeed = numberFrom("FIRST_SEED", 1);
INSTANTIATE_TEST_SUITE_P(Seeds, RandomPrograms, testing::Range(kFirstSeed, kFirstSeed + numberFrom("SEEDS", 6)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace reprise::test
