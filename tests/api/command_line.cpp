// The `reprise` command, as a user starts it.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/faulty_driver/controls.hpp"
#include "tests/support/process.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Arguments = std::vector<std::string>;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Arguments commandWith(Arguments arguments, const std::string& root = buildPath(".")) {
  arguments.insert(arguments.begin(), root + "/bin/reprise");
  return arguments;
}

Finished reprise(const Arguments& arguments, Environment environment = {}) {
  environment.insert(environment.begin(), "OPENCL_LAYERS");
  return runCommand(commandWith(arguments), environment);
}

void expectEnd(const Finished& end, int status, const testing::Matcher<std::string>& message) {
  EXPECT_EQ(end.status, status) << end.out << end.err;
  EXPECT_THAT(end.err, message);
}

// The setting that puts a loader which ignores layers first, as the CUDA toolkit does.
std::string withDeafLoader(const ScratchFolder& folder) {
  fs::copy_file(faultyDriver(), folder / "libOpenCL.so.1");
  return "LD_LIBRARY_PATH=" + folder.path();
}

TEST(Run, PassesOnArgumentsAndStatus) {
  const Finished end =
      reprise({"run", "--", "sh", "-c", R"(printf '%s|' "$@"; exit 7)", "sh", "a b", "", "--help", "--", "[1,2]"});
  expectEnd(end, 7, "");
  EXPECT_EQ(end.out, "a b||--help|--|[1,2]|");
  EXPECT_EQ(reprise({"run", "echo", "-n", "bare"}).out, "bare");
}

TEST(Run, PassesOnSignalsBothWays) {
  EXPECT_EQ(reprise({"run", "--", "sh", "-c", "kill -USR1 $$"}).status, 128 + SIGUSR1);

  Process child(commandWith({"run", "--", "sh", "-c", "trap 'exit 9' TERM; echo ready; while sleep 0.02; do :; done"}));
  for (int turn = 0; turn < 3000 && child.outSoFar().empty(); ++turn) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  child.signal(SIGTERM);
  EXPECT_EQ(child.wait(30).status, 9);
}

TEST(Run, SaysWhyACommandDoesNotStart) {
  expectEnd(reprise({"run", "--", "no-such-program"}), 127, HasSubstr("no-such-program"));
  expectEnd(reprise({"run", "--", sourcePath("LICENSE")}), 126, HasSubstr("LICENSE"));
  expectEnd(reprise({"run"}), 2, HasSubstr("no command"));
}

TEST(Run, TurnsFlagsIntoVariablesAndKeepsOtherLayers) {
  const Finished end = reprise({"run", "--memory", "8M", "--report", "--trace=t.json", "--", "env"},
                               {"REPRISE_MEMORY=1M", "REPRISE_MODE=waves", "OPENCL_LAYERS=other.so"});
  EXPECT_THAT(end.out, AllOf(HasSubstr("REPRISE_MEMORY=8M\n"), HasSubstr("REPRISE_MODE=waves\n"),
                             HasSubstr("REPRISE_REPORT=1\n"), HasSubstr("/lib/libreprise.so:other.so\n"),
                             HasSubstr("REPRISE_TRACE=" + fs::absolute("t.json").string())));
}

TEST(Run, RefusesAMistypedSettingByName) {
  expectEnd(reprise({"run", "--memroy", "8M", "--", "true"}), 2, HasSubstr("--memroy"));
  expectEnd(reprise({"run", "--mode", "fast", "--", "true"}), 2, AllOf(HasSubstr("REPRISE_MODE"), HasSubstr("fast")));
  expectEnd(reprise({"run", "--", "true"}, {"REPRISE_MEMROY=8M"}), 2, HasSubstr("mean REPRISE_MEMORY?"));
}

TEST(Run, WorksWhereALoaderThatIgnoresLayersComesFirst) {
  if (isRerun()) {
    EXPECT_TRUE(runChain(rig(), rig().buildNested(nestedSource()), 100));
    return;
  }
  const ScratchFolder folder;
  const std::string deafLoader = withDeafLoader(folder);
  // Directly, and through a script, which hides what the program will load.
  for (Arguments arguments : {Arguments{"run", "--log=info", "--"}, Arguments{"run", "--log=info", "--", "env"}}) {
    std::ranges::copy(rerunCommand(), std::back_inserter(arguments));
    expectEnd(reprise(arguments, {deafLoader}), 0, HasSubstr("ignores layers"));
  }
}

TEST(Run, SaysSoIfAProgramUsesOpenClWithoutTheLayer) {
  if (isRerun()) {
    cl_uint platforms = 0;
    if (std::getenv("NO_OPENCL") == nullptr) check(clGetPlatformIDs(0, nullptr, &platforms));
    std::exit(7);
  }
  const auto runThrough = [](const Arguments& launcher, const char* setting = "--log=error") {
    Arguments arguments{"run", setting, "--"};
    std::ranges::copy(launcher, std::back_inserter(arguments));
    std::ranges::copy(rerunCommand(), std::back_inserter(arguments));
    return reprise(arguments);
  };
  expectEnd(runThrough({}), 7, "");
  expectEnd(runThrough({"env", "-u", "OPENCL_LAYERS", "NO_OPENCL=1"}), 7, "");
  expectEnd(runThrough({"env", "-u", "OPENCL_LAYERS"}, "--log=off"), 7, "");
  const auto missing = HasSubstr("api_command_line used OpenCL, but the layer was not loaded");
  expectEnd(runThrough({"env", "-u", "OPENCL_LAYERS"}), 7, AllOf(missing, HasSubstr("Keep that variable")));
  expectEnd(runThrough({"env", "OPENCL_LAYERS=/nowhere/libreprise.so"}), 7,
            AllOf(missing, HasSubstr("libOpenCL.so.1) skipped it"), HasSubstr("ocl-icd 2.3")));
}

TEST(Run, SaysSoIfTheLayerCannotBeLoaded) {
  const ScratchFolder tree;
  fs::create_directory(tree / "bin");
  fs::copy_file(buildPath("bin/reprise"), tree / "bin/reprise");
  expectEnd(runCommand(commandWith({"run", "--", "true"}, tree.path())), 125,
            AllOf(HasSubstr("the layer could not be loaded"), HasSubstr("libreprise.so")));
}

TEST(Lower, PrintsGeneratedSourceOrTheUsersError) {
  const Finished lowered = reprise({"lower", sourcePath("tests/support/work.cl")});
  expectEnd(lowered, 0, "");
  EXPECT_THAT(lowered.out, AllOf(ContainsRegex("void descend ?\\("), Not(HasSubstr("^{"))));

  const ScratchFolder folder;
  writeFile(folder / "a b.cl", "kernel void k(global int* out) {\n  *out = VALUE;\n}\n");
  expectEnd(reprise({"lower", folder / "a b.cl"}), 1, AllOf(HasSubstr("a b.cl:2:"), HasSubstr("VALUE")));
  EXPECT_THAT(reprise({"lower", folder / "a b.cl", "--", "-DVALUE=31415"}).out, HasSubstr("31415"));
  expectEnd(reprise({"lower", folder / "none.cl"}), 125, HasSubstr("none.cl"));
}

TEST(Doctor, DescribesADeviceAndTestsEachMode) {
  const Finished end = reprise({"doctor", "--json", "--device", "0", "--memory", "16M"});
  ASSERT_EQ(end.status, 0) << end.out << end.err;
  const Json device = Json::parse(end.out).at("devices").at(0);
  EXPECT_EQ(device.at("name"), infoText(clGetDeviceInfo, rig().device, CL_DEVICE_NAME));
  EXPECT_THAT(device.at("features").dump() + device.at("addedFeatures").dump(), HasSubstr("device enqueue"));
  EXPECT_THAT(device.at("addedExtensions").dump(), HasSubstr("cl_reprise_capacity"));
  for (const char* mode : {"auto", "waves", "single"})
    EXPECT_EQ(device.at("selfTests").at(mode).at("result"), "passed");
  EXPECT_NE(device.at("selfTests").at("resident").at("result"), "failed");
  const Json& capacity = device.at("capacity");
  EXPECT_EQ(capacity.at("budgetBytes"), 16 << 20);
  EXPECT_NEAR(capacity.at("pendingLaunches").get<double>(), (16 << 20) / capacity.at("bytesPerLaunch").get<double>(),
              9);
}

TEST(Doctor, NotesALoaderThatIgnoresLayersAndAnUnusableCache) {
  const ScratchFolder folder;
  const Finished end = reprise({"doctor", "--device=0", "--mode=waves", "--cache", folder / "libOpenCL.so.1/cache"},
                               {withDeafLoader(folder)});
  EXPECT_EQ(end.status, 0) << end.out << end.err;
  EXPECT_THAT(end.out, AllOf(HasSubstr(folder / "libOpenCL.so.1 comes first"), HasSubstr("LD_PRELOAD="),
                             HasSubstr("REPRISE_CACHE"), ContainsRegex("Mode waves +passed")));
}

TEST(Doctor, NamesMissingAndBrokenDriverFiles) {
  const ScratchFolder vendors;
  writeFile(vendors / "gone.icd", "libgone.so\n");
  const Finished end = reprise({"doctor"}, {"OCL_ICD_VENDORS=" + vendors.path()});
  EXPECT_EQ(end.status, 1) << end.err;
  EXPECT_THAT(end.out, AllOf(ContainsRegex("gone.icd names no driver.*libgone.so"), HasSubstr("no OpenCL device"),
                             ContainsRegex("Fix: write the line lib.* to " + vendors.path())));
}

TEST(Doctor, ReportsAFailedSelfTest) {
  const Finished end = reprise({"doctor", "--device=0", "--mode=waves", "--memory=4K"});
  EXPECT_EQ(end.status, 1) << end.out << end.err;
  EXPECT_THAT(end.out, ContainsRegex("Mode waves +failed: .*REPRISE_MEMORY"));
}

TEST(Bench, TimesBothSides) {
  const Finished end = reprise({"bench", "--seconds", "0", "--memory", "16M"});
  ASSERT_EQ(end.status, 0) << end.err;
  EXPECT_THAT(end.out, AllOf(ContainsRegex("a loop of two kernels +[0-9.]+ +[0-9.]+ +[0-9.]+x"),
                             ContainsRegex("a kernel enqueues itself +- +[0-9.]+ +-")));
  expectEnd(reprise({"bench", "--device", "99"}), 125, HasSubstr("no OpenCL device 99"));
}

}  // namespace
}  // namespace reprise::test
