// Random streams of host commands look the same on each backend as without the layer. FIRST_SEED and SEEDS choose
// others.
#include <gtest/gtest.h>

#include <iostream>
#include <map>
#include <sstream>

#include "tests/api/host_streams/stream.hpp"
#include "tests/support/forms.hpp"
#include "tests/support/fusion.hpp"
#include "tests/support/process.hpp"
#include "tests/support/seeds.hpp"

namespace reprise::test {
namespace {

constexpr unsigned kMostSeeds = 48;

struct Form {
  std::string name;
  Environment environment;
  unsigned seeds = kMostSeeds;
};

std::ostream& operator<<(std::ostream& stream, const Form& form) { return stream << form.name; }

void printStreams(unsigned count) {
  const Stage stage;
  const unsigned first = numberFrom("FIRST_SEED", 1);
  std::size_t launches = 0;
  const std::string messages = expectFused(0, [&] {
    runEveryKernel(stage);
    for (unsigned seed = first; seed < first + count; ++seed) {
      // Each loop is compiled anew, and only if it is exactly periodic.
      if (forcedBackend() == "compiled" && seed % kSteadySeeds != 0) continue;
      const Outcome outcome = runStream(stage, seed);
      std::cout << "@seed " << seed << ": " << outcome.seen << '\n' << std::flush;
      launches += outcome.launches;
    }
  });
  const std::size_t fused = launchesFusedIn(messages, forcedBackend());
  std::cerr << fused << " of " << launches << " launches were fused\n";
  if (!forcedBackend().empty()) {
    EXPECT_GT(fused, launches / 3);
  }
}

// By seed.
using Streams = std::map<std::string, std::string>;

Streams streamsWith(const Environment& environment) {
  const Finished end = runCommand(rerunCommand(), environment);
  Streams streams;
  std::string rest;
  std::istringstream lines(end.out);
  for (std::string line; std::getline(lines, line);) {
    (line.starts_with("@seed") ? streams[line.substr(1, line.find(':'))] : rest) += line + "\n";
  }
  EXPECT_EQ(end.status, 0) << "after " << streams.size() << " streams:\n" << rest;
  std::cout << end.err;
  return streams;
}

class HostStreams : public testing::TestWithParam<Form> {};

TEST_P(HostStreams, LookTheSameAsOnTheBareDriver) {
  if (isRerun()) return printStreams(numberFrom("SEEDS", GetParam().seeds));
  static const Streams kBare =
      streamsWith({"OPENCL_LAYERS", "SEEDS=" + std::to_string(numberFrom("SEEDS", kMostSeeds))});
  const Streams layered = streamsWith(GetParam().environment);
  ASSERT_FALSE(layered.empty());
  for (const auto& [seed, seen] : layered) {
    const std::string& bare = kBare.at(seed);
    const size_t at = std::ranges::mismatch(seen, bare).in1 - seen.begin();
    EXPECT_EQ(seen.substr(at, 80), bare.substr(at, 80)) << seed << " from character " << at;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Each, HostStreams,
    testing::Values(Form{"Driver", {"REPRISE_FUSE=0"}},
                    Form{"DriverStaged", {"REPRISE_FUSE=0", "REPRISE_TRANSFERS=staged"}, 24},
                    Form{"Interpreter", forcing("interpreter")},
                    Form{"InterpreterStaged", forcing("interpreter", {"REPRISE_TRANSFERS=staged"}), 24},
                    Form{"Compiled", forcing("compiled"), 6 * kSteadySeeds}, Form{"Live", forcing("live")},
                    Form{"LiveStaged", forcing("live", {"REPRISE_TRANSFERS=staged"})},
                    Form{"LiveRelaxed", forcing("live", {"REPRISE_FINISH=relaxed"}), 24},
                    Form{"LiveResident", forcing("live", {"REPRISE_MODE=resident"}), 12},
                    Form{"LiveTeams", forcing("live", {executorForm("teams"), "REPRISE_TRANSFERS=staged"}), 6},
                    // Here the tuner changes the backend in mid-stream.
                    Form{"Measured", {"REPRISE_LOG=debug"}}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace reprise::test
