// `reprise compare`, on shell scripts that act by whether they have the layer, and on an OpenCL program.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Arguments = std::vector<std::string>;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Compare : public testing::Test {
 protected:
  // The script runs in a scratch folder. `$side` is "bare" or "layer", and `$run` counts from 1.
  [[nodiscard]] Arguments command(Arguments options, const std::string& script) const {
    const std::string start = R"(cd "$0"; case $OPENCL_LAYERS in *libreprise.so*) side=layer;; *) side=bare;; esac
                                 echo $side >>sides; run=$(wc -l <sides); )";
    options.insert(options.begin(), {buildPath("bin/reprise"), "compare"});
    options.insert(options.end(), {"--", "sh", "-c", start + script, folder_.path()});
    return options;
  }

  Finished compare(const Arguments& options, const std::string& script) {
    fs::remove(folder_ / "sides");
    return runCommand(command(options, script), {"TMPDIR=" + temporary_.path()});
  }

  Json result(Arguments options, const std::string& script, int status) {
    options.emplace_back("--json");
    const Finished end = compare(options, script);
    EXPECT_EQ(end.status, status) << end.out << end.err;
    return Json::parse(end.out);
  }

  [[nodiscard]] std::string written(const std::string& name) const {
    return fs::exists(folder_ / name) ? readFile(folder_ / name) : "";
  }

  void TearDown() override { EXPECT_TRUE(fs::is_empty(temporary_.path())); }

  ScratchFolder folder_;
  ScratchFolder temporary_;
};

TEST_F(Compare, AnnouncesItsRunsAndTakesThemInTurns) {
  const Finished end = compare({"--runs=2"}, "echo same");
  EXPECT_EQ(end.status, 0);
  EXPECT_THAT(end.err, HasSubstr("sh will run 11 times"));
  EXPECT_EQ(written("sides"), "bare\nlayer\nlayer\nbare\nlayer\nlayer\nlayer\nbare\nlayer\nlayer\nbare\n");
  EXPECT_THAT(end.out, AllOf(ContainsRegex("Cold.*within the noise"), ContainsRegex("Exit +the same.*status 0"),
                             ContainsRegex("Standard output +the same")));
}

TEST_F(Compare, EmptiesBothCachesForAColdRunAndKeepsThemForAWarmOne) {
  compare({"--runs=2"}, R"(for cache in "$REPRISE_CACHE" "$POCL_CACHE_DIR"; do
                             echo >>"$cache/uses"; printf %s $(wc -l <"$cache/uses") >>log
                           done; printf ' ' >>log)");
  EXPECT_EQ(written("log"), "11 11 11 11 22 33 44 22 55 66 33 ");
}

TEST_F(Compare, TakesTheTimeFromTheOutputAndLeavesItOutOfTheComparison) {
  const Json found = result({"--time-pattern", R"(took ([\d.]+) ms)"},
                            "[ $side = bare ] && t=3 || t=0.5; echo sum 7 took $t ms; echo took 1 ms >&2", 0);
  EXPECT_EQ(found["clock"], "pattern");
  EXPECT_EQ(found["warm"]["bare"]["times"], Json({4, 4, 4, 4, 4}));
  EXPECT_DOUBLE_EQ(found["cold"]["ratio"], 4 / 1.5);
  EXPECT_EQ(found["warm"]["withinNoise"], false);
  EXPECT_EQ(found["output"]["verdict"], "same");
  EXPECT_THAT(compare({"--runs=4", "--time-pattern=(.+)"}, "[ $side = bare ] && echo 1 || echo 2").out,
              ContainsRegex("Warm +1 +2 +0.50x +0.50 to 0.50: slower"));
}

TEST_F(Compare, FindsATimeBelowItsLabelOrAloneInItsLine) {
  const std::string script = "echo GPU:; [ $side = bare ] && echo 6 || echo 2; echo CPU:; echo 10";
  for (const auto& [pattern, ratio] : {std::pair{R"(GPU:\n(\d+))", 3.0}, {R"(^(\d+)$)", 16.0 / 12}}) {
    const Json found = result({"--runs=1", "--time-pattern", pattern}, script, 0);
    EXPECT_DOUBLE_EQ(found["warm"]["ratio"], ratio) << pattern;
    EXPECT_EQ(found["output"]["verdict"], "same") << pattern;
  }
}

TEST_F(Compare, SaysWhenADifferenceIsWithinTheNoise) {
  EXPECT_EQ(result({"--time-pattern=(.+)"}, "echo $((10 + run % 3))", 0)["warm"]["withinNoise"], true);
}

TEST_F(Compare, FindsOneWrongLineBesideOneThatAlwaysVaries) {
  const Json varying = result({"--runs=1"}, "echo run $run; echo sum 7", 0)["output"];
  EXPECT_EQ(varying["verdict"], "varies");
  EXPECT_THAT(varying["detail"], HasSubstr("in 1 of 2 lines, first in line 1"));
  // The fourth run is a warm-up.
  const Json wrong = result({"--runs=1"}, "echo run $run; echo sum $((7 + (run == 4)))", 1)["output"];
  EXPECT_EQ(wrong["verdict"], "differs");
  EXPECT_EQ(wrong["detail"], R"(line 2 is "sum 7\n" bare, and "sum 8\n" under the layer)");
}

TEST_F(Compare, FindsOutputThatIsShorterLongerOrNoText) {
  for (const char* script : {"echo a; [ $side = layer ] || echo b", "echo a; [ $side = bare ] || echo",
                             "printf a; [ $side = bare ] || echo", R"(printf '\377\0'; echo $side)"}) {
    EXPECT_EQ(result({"--runs=1"}, script, 1)["output"]["verdict"], "differs") << script;
  }
  EXPECT_EQ(result({"--runs=1"}, "seq $run; echo end", 0)["output"]["verdict"], "varies");
}

TEST_F(Compare, KeepsADifferenceThatComesBeforeAVaryingNumberOfLines) {
  const Json output = result({"--runs=1"}, "echo $side; seq $run", 1)["output"];
  EXPECT_EQ(output["verdict"], "differs");
  EXPECT_THAT(output["detail"], HasSubstr("line 1 is"));
}

TEST_F(Compare, GivesNoRatioForRunsThatEndedDifferently) {
  const Json crashed = result({"--runs=1"}, "[ $side = bare ] || kill -KILL $$", 1);
  EXPECT_THAT(crashed["exit"]["detail"], HasSubstr("status 0 bare, signal 9"));
  EXPECT_TRUE(crashed["cold"].is_null() && crashed["warm"].is_null());
  EXPECT_EQ(result({"--runs=1"}, "exit 3", 0)["exit"], Json({{"verdict", "same"}, {"detail", "status 3"}}));
}

TEST_F(Compare, ComparesFilesAndIsNotFooledByOneThatAnEarlierRunLeft) {
  Arguments options{"--runs=1"};
  for (const char* name : {"same, \"too\"", "differs", "varies", "stale", "missing"}) {
    options.insert(options.end(), {"--file", folder_ / name});
  }
  const Json files = result(options, R"(echo 1 >'same, "too"'; echo $side >differs; echo $run >varies
                                        [ $side = layer ] || echo 1 >stale)",
                            1)["files"];
  EXPECT_EQ(files[folder_ / "same, \"too\""]["verdict"], "same");
  for (const char* name : {"differs", "varies", "missing"}) EXPECT_EQ(files[folder_ / name]["verdict"], name);
  EXPECT_EQ(files[folder_ / "stale"]["detail"], "a run under the layer did not write it");
}

TEST_F(Compare, GivesEachRunAllOfAnInputFile) {
  writeFile(folder_ / "input", "x");
  Arguments redirected = command({"--runs=1"}, "cat >>log");
  redirected.insert(redirected.begin(), {"sh", "-c", R"(exec "$@" <"$0")", folder_ / "input"});
  EXPECT_EQ(runCommand(redirected).status, 0);
  EXPECT_EQ(written("log"), "xxxxxxx");
}

TEST_F(Compare, GivesSettingsToTheLayerAndPassesOnWhatItSaid) {
  const Json found = result({"--runs=1", "--memory=8M"}, "echo reprise: $side $REPRISE_MEMORY >&2", 0);
  EXPECT_EQ(found["messages"], Json({"reprise: layer 8M"}));
}

TEST_F(Compare, EndsARunAndItsChildrenAtTheTimeOut) {
  const Json found = result({"--runs=1", "--timeout=3"}, "[ $run != 2 ] || { sleep 600 & echo $! >child; wait; }", 1);
  EXPECT_THAT(found["exit"]["detail"], HasSubstr("a time-out"));
  EXPECT_FALSE(fs::exists("/proc/" + std::to_string(std::stoi(written("child")))));
}

TEST_F(Compare, LeavesNothingBehindWhenItIsInterrupted) {
  Process process(command({}, "sleep 600 & echo $! >child; wait"), {"TMPDIR=" + temporary_.path()});
  for (int turn = 0; turn < 3000 && written("child").empty(); ++turn) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  process.signal(SIGTERM);
  EXPECT_EQ(process.wait(30).status, 128 + SIGTERM);
  EXPECT_FALSE(fs::exists("/proc/" + std::to_string(std::stoi(written("child")))));
}

TEST_F(Compare, NamesTheCauseOfBadInput) {
  const auto expectRefusal = [](const Finished& end, int status, const char* cause) {
    EXPECT_EQ(end.status, status) << cause;
    EXPECT_THAT(end.err, HasSubstr(cause));
  };
  expectRefusal(compare({"--runs=0"}, ":"), 2, "--runs");
  expectRefusal(compare({"--rnus=3"}, ":"), 2, "--rnus");
  expectRefusal(compare({"--time-pattern=(["}, ":"), 2, "no regular expression");
  expectRefusal(compare({"--time-pattern=took"}, ":"), 2, "needs a group");
  expectRefusal(compare({"--time-pattern=took (.*)"}, "echo took long"), 125, "'long', which is no number");
  expectRefusal(compare({"--time-pattern=took (.*)"}, "echo"), 125, "found no time");
  EXPECT_EQ(written("sides"), "bare\n");
  expectRefusal(runCommand({buildPath("bin/reprise"), "compare", "--", "no-such-program"}), 127, "no-such-program");
  expectRefusal(runCommand({buildPath("bin/reprise"), "compare"}), 2, "no command");
}

TEST_F(Compare, WaitsForACompilerThatOutlivesItsRun) {
  fs::create_symlink("/bin/sh", folder_ / "reprise");
  compare({"--runs=1"}, "echo $run >>log; [ $run != 2 ] || ./reprise -c 'sleep 1; echo compiled >>log' &");
  EXPECT_THAT(written("log"), testing::StartsWith("1\n2\ncompiled\n3\n"));
}

TEST_F(Compare, ShowsThatOnlyOneSideOfAnOpenClProgramHasTheLayer) {
  if (isRerun()) {
    cl_platform_id platform = nullptr;
    check(clGetPlatformIDs(1, &platform, nullptr));
    std::puts(clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueLoopREPRISE") != nullptr ? "loops" : "none");
    std::exit(0);
  }
  Arguments arguments = rerunCommand();
  arguments.insert(arguments.begin(), {buildPath("bin/reprise"), "compare", "--runs=1", "--"});
  const Finished end = runCommand(arguments);
  EXPECT_EQ(end.status, 1);
  EXPECT_THAT(end.out, HasSubstr(R"("none\n" bare, and "loops\n" under the layer)"));
}

}  // namespace
}  // namespace reprise::test
