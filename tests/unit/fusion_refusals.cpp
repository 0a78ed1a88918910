// Which programs the driver has built cannot be given a fused copy that is sure to compute the same.
#include <gmock/gmock.h>

#include "driver/api.hpp"
#include "driver/compiler_traits.hpp"
#include "runtime/programs/translation.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;

// The runtime calls the bare driver, as it does from inside the layer.
class FusionRefusals : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    unsetenv("OPENCL_LAYERS");
    driver::api().clGetPlatformInfo = clGetPlatformInfo;
    driver::api().clGetDeviceInfo = clGetDeviceInfo;
  }
};

runtime::ProgramSource programSourceOf(const std::string& body, const std::string& options) {
  runtime::ProgramSource programSource;
  auto& unit = programSource.units.emplace_back();
  unit.source.text = "kernel void k(global float* p, int n) {\n" + body + "\n}";
  unit.options = runtime::splitOptions(options);
  return programSource;
}

std::string whyBitsMayChange(const std::string& body, const std::string& options = "") {
  auto programSource = programSourceOf(body, options);
  const auto module = runtime::lowerForFusion(programSource, rig().context, rig().device).module;
  return runtime::whyBitsMayChange(programSource, module->entries.front(), rig().device);
}

TEST_F(FusionRefusals, FollowWhatTheDriverRoundsAlike) {
  using driver::StableRounding;
  const auto stable = driver::compilerTraits(rig().device).stableRounding;
  EXPECT_EQ(whyBitsMayChange("p[0] = sqrt(p[1] * p[2] + 1) / n;"), "");
  EXPECT_EQ(whyBitsMayChange("for (int i = 0; i < n; ++i) p[i] = p[n + i];", "-cl-fast-relaxed-math"), "");
  for (const char* option : {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"}) {
    EXPECT_EQ(whyBitsMayChange("p[0] /= get_global_size(0);", option).starts_with(option),
              stable != StableRounding::Always);
  }
  for (const char* body : {"p[0] = rsqrt(p[1]);", "for (int i = 1; i < n; ++i) p[0] += p[i];"}) {
    EXPECT_EQ(whyBitsMayChange(body).empty(), stable != StableRounding::BasicOperations) << body;
  }
}

TEST_F(FusionRefusals, NameAMacroThatOnlyTheDriverKnows) {
  EXPECT_THAT([] { whyBitsMayChange("p[0] = sizeof(__FILE__);"); },
              testing::ThrowsMessage<driver::Error>(HasSubstr("__FILE__")));
  EXPECT_THAT([] { whyBitsMayChange("p[0] = __has_builtin(__builtin_elementwise_pow);"); },
              testing::ThrowsMessage<driver::Error>(HasSubstr("__has_builtin")));
}

}  // namespace
}  // namespace reprise::test
