// Random streams of host commands look the same with the layer as without it. FIRST_SEED and SEEDS choose others.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <sstream>

#include "tests/api/host_streams/stream.hpp"
#include "tests/support/fusion.hpp"
#include "tests/support/process.hpp"
#include "tests/support/seeds.hpp"

namespace reprise::test {
namespace {

void printStreams() {
  const Stage stage;
  const bool layered = std::getenv("OPENCL_LAYERS") != nullptr;
  for (const auto& queue : stage.queues) {
    if (layered) repeatUntilFused([&] { runEveryKernel(stage, queue); });
  }
  const unsigned first = numberFrom("FIRST_SEED", 1), count = numberFrom("SEEDS", 90);
  const std::size_t fused = launchesFusedDuring([&] {
    for (unsigned seed = first; seed < first + count; ++seed) {
      std::cout << "@seed " << seed << ": " << runStream(stage, seed) << '\n' << std::flush;
    }
  });
  std::cerr << fused << " launches were fused\n";
  // A stream has about 600 launches.
  EXPECT_GE(fused, layered ? count * 20 : 0);
}

std::vector<std::string> streamsWith(const Environment& environment) {
  const Finished end = runCommand(rerunCommand(), environment);
  EXPECT_EQ(end.status, 0) << end.out.substr(end.out.size() - std::min<size_t>(end.out.size(), 1000)) << end.err;
  std::cout << end.err;
  std::vector<std::string> streams;
  std::istringstream lines(end.out);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("@seed")) streams.push_back(line);
  }
  return streams;
}

TEST(HostStreams, LookTheSameAsOnTheBareDriver) {
  if (isRerun()) return printStreams();
  const auto bare = streamsWith({"OPENCL_LAYERS"});
  ASSERT_EQ(bare.size(), numberFrom("SEEDS", 90));
  for (const std::string transfers : {"auto", "staged"}) {
    const auto layered = streamsWith({"REPRISE_LOG=debug", "REPRISE_TRANSFERS=" + transfers});
    ASSERT_EQ(layered.size(), bare.size());
    for (size_t i = 0; i < bare.size(); ++i) ASSERT_EQ(layered[i], bare[i]) << "with " << transfers << " transfers";
  }
}

}  // namespace
}  // namespace reprise::test
