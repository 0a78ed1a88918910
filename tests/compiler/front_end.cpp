// What the compiler makes of a program's surroundings: the device's extensions, headers, and the size of the call
// graph.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "compiler/compiler.hpp"
#include "tests/support/paths.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;

CompileRequest requestFor(const std::string& source) {
  CompileRequest request;
  request.units.push_back({{"<source>", source}, {"-cl-std=CL2.0"}, {}});
  request.target.extensions = {"cl_khr_fp64", "cl_khr_fp16"};
  request.target.features = {"__opencl_c_device_enqueue", "__opencl_c_generic_address_space"};
  request.target.native = {true, true, true, true, true};
  request.target.outputVersion = 200;
  request.goal = CompileGoal::Lower;
  return request;
}

TEST(Extensions, DeclareTheirBuiltInsOnDevicesThatHaveThem) {
  for (const auto& [extension, call] : {std::pair{"cl_intel_subgroups", "intel_sub_group_shuffle(*p, 0U)"},
                                        {"cl_intel_subgroups", "intel_sub_group_block_read(p)"},
                                        {"cl_amd_media_ops2", "amd_msad(*p, 1U, 2U)"}}) {
    CompileRequest request = requestFor(fmt::format(
        "kernel void k(global uint* p) {{ enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{{ *p = {}; }}); }}",
        call));
    EXPECT_THAT(compiler::compile(request).log, HasSubstr("undeclared identifier"));
    request.target.extensions.emplace_back(extension);
    const CompileResult result = compiler::compile(request);
    ASSERT_TRUE(result.success) << result.log;
    EXPECT_THAT(result.module.source, HasSubstr(call));
    EXPECT_EQ(result.module.entries.at(1).isolation.empty(), !std::string(call).starts_with("intel_sub_group"));
  }
}

// There are 2^2000 paths through these calls, so this ends only if each function is analysed a bounded number of times.
TEST(CallGraph, SharedCalleesAreAnalysedOnce) {
  for (const std::string leaf : {"", "barrier(CLK_LOCAL_MEM_FENCE);"}) {
    std::string source = "int f0(int a, int b) { " + leaf + " return a + b; }\n";
    for (int level = 1; level <= 2000; ++level) {
      source += fmt::format("int f{0}(int a, int b) {{ return f{1}(a, b) + f{1}(b, 1); }}\n", level, level - 1);
    }
    source += "kernel void k(global int* p, int n) { p[0] = f2000(get_global_id(0), n); }";
    const CompileResult result = compiler::compile(requestFor(source));
    ASSERT_TRUE(result.success) << result.log;
    EXPECT_EQ(result.module.entries.at(0).cooperative, !leaf.empty());
    EXPECT_EQ(result.module.entries.at(0).finalStoreBytes, leaf.empty() ? 4U : 0U);
  }
}

class Headers : public testing::Test {
 protected:
  Headers() {
    std::filesystem::current_path(folder_.path());
    std::filesystem::create_directory("option");
    std::ofstream("option/config.h") << "#define VALUE from_option\n";
  }
  ~Headers() override { std::filesystem::current_path(before_); }

  static void addOwn() { std::ofstream("config.h") << "#define VALUE from_own\n"; }
  static CompileRequest including(const std::string& name, IncludeOrder order) {
    CompileRequest request = requestFor("#include " + name + "\nkernel void k(global int* p, int VALUE) {}");
    request.units[0].options.emplace_back("-Ioption");
    request.target.includeOrder = order;
    return request;
  }
  static std::string found(const CompileRequest& request) {
    return compiler::compile(request).module.entries.at(0).parameters.at(1).name;
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  ScratchFolder folder_;
};

TEST_F(Headers, AreSearchedInTheDriversOrder) {
  addOwn();
  EXPECT_EQ(found(including("\"config.h\"", IncludeOrder::OptionsFirst)), "from_own");
  EXPECT_EQ(found(including("<config.h>", IncludeOrder::OptionsFirst)), "from_option");
  EXPECT_EQ(found(including("<config.h>", IncludeOrder::WorkingFolderFirst)), "from_own");

  CompileRequest embedded = including("\"config.h\"", IncludeOrder::WorkingFolderFirst);
  embedded.units[0].headers = {{"config.h", "#define VALUE from_embedded"}};
  EXPECT_EQ(found(embedded), "from_embedded");
}

TEST_F(Headers, InAnUnknownOrderAreReportedOnlyIfItMatters) {
  CompileRequest request = including("<config.h>", IncludeOrder::Unknown);
  EXPECT_EQ(compiler::compile(request).unlikeDriver, "");
  addOwn();
  request.savedFiles = compiler::compile(request).includedFiles;
  std::filesystem::remove("config.h");
  EXPECT_THAT(compiler::compile(request).unlikeDriver, HasSubstr("both have config.h"));
}

TEST_F(Headers, ThatWereSavedAreNotHiddenByNewOnes) {
  CompileRequest request = including("\"config.h\"", IncludeOrder::WorkingFolderFirst);
  const CompileResult first = compiler::compile(request);
  EXPECT_THAT(first.absentFiles, testing::ElementsAre("./config.h"));
  request.savedFiles = first.includedFiles;
  addOwn();
  EXPECT_EQ(found(request), "from_option");
}

}  // namespace
}  // namespace reprise::test
