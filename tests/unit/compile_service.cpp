// The compile service on the real driver. Each test has a process, and so a cache and settings, of its own.
#include "runtime/programs/compile_service.hpp"

#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <future>
#include <list>
#include <thread>

#include "runtime/compile_pacing.hpp"
#include "runtime/threads.hpp"
#include "support/os/named_lock.hpp"
#include "tests/support/process.hpp"
#include "tests/support/rig.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kStart = "in another process";
const std::string kSource = R"(
typedef struct { int words[5]; } Wide;
kernel void k(global uint* out, local uint* scratch, char small, Wide wide) {
  if (small + wide.words[4] == 0) return;
  *scratch = small;
  *out = *scratch + wide.words[4];
})";
const std::string kCrash = "#pragma clang __debug crash\n";

// Its preprocessing never ends.
std::string endlessSource() {
  std::string source = "#define M0\n";
  for (int i = 0; i < 60; ++i) {
    source += "#define M" + std::to_string(i + 1) + " M" + std::to_string(i) + " M" + std::to_string(i) + "\n";
  }
  return source + "M60\n";
}

void bindDriver() {
#define BIND(name) driver::api().name = name
  BIND(clGetPlatformInfo), BIND(clGetDeviceInfo), BIND(clCreateProgramWithBinary), BIND(clBuildProgram);
  BIND(clRetainProgram), BIND(clReleaseProgram);
#undef BIND
}

std::future<driver::Program> startBuild(const std::string& source, const Rig& where = rig()) {
  bindDriver();
  const auto task = std::make_shared<std::packaged_task<driver::Program()>>(
      [source, &where] { return runtime::buildOptional(where.context, where.device, source, "", {{"k", 1, 1}}); });
  runtime::compileInBackground([task] { (*task)(); });
  return task->get_future();
}

void expectToBuild(const Rig& where = rig()) {
  const Buffer out = where.zeros(1);
  const auto program = startBuild(kSource, where).get();
  where.run(kernelOf(program.get(), "k", out, Local{4}, cl_char{2}, std::array{0, 0, 0, 0, 40}), {1}, {1});
  EXPECT_EQ(where.read(out), Words{42});
}

std::string failureOf(const std::string& source, cl_int code) try {
  startBuild(source).get();
  return "built";
} catch (const driver::Error& error) {
  EXPECT_EQ(error.code(), code);
  return error.what();
}

// Runs the test's body in so many processes at once, and counts the compilers that they start.
int compilersStartedBy(int processes, const ScratchFolder& cache, Environment environment = {}) {
  environment.insert(environment.begin(), {"OPENCL_LAYERS", "REPRISE_LOG=debug", "REPRISE_CACHE=" + cache.path()});
  std::list<Process> running;
  for (int i = 0; i < processes; ++i) running.emplace_back(rerunCommand(), environment);
  int count = 0;
  for (auto& process : running) {
    const Finished end = process.wait();
    EXPECT_EQ(end.status, 0) << end.out << end.err;
    for (auto at = end.err.find(kStart); at != std::string::npos; at = end.err.find(kStart, at + 1)) ++count;
  }
  return count;
}

TEST(CompileService, CompilesOnceForAllProcessesAndLeavesTheDriverNothingToCompile) {
  if (isRerun()) return expectToBuild();
  const ScratchFolder cache;
  EXPECT_EQ(compilersStartedBy(3, cache), 1);
  // PoCL, with its own cache empty, would need a linker to compile.
  EXPECT_EQ(compilersStartedBy(1, cache, {"POCL_CACHE_DIR=" + cache / "pocl", "PATH=" + cache / "nothing"}), 0);
}

TEST(CompileService, NeedsNoCache) {
  if (isRerun()) return expectToBuild();
  const ScratchFolder cache;
  EXPECT_EQ(compilersStartedBy(1, cache, {"REPRISE_CACHE_SIZE=0"}), 1);
  EXPECT_TRUE(std::filesystem::is_empty(cache.path()));
  writeFile(cache / "file", "");
  EXPECT_EQ(compilersStartedBy(1, cache, {"REPRISE_CACHE=" + cache / "file/below"}), 1);
}

TEST(CompileService, ServesSubDevices) {
  if (rerunWith({"OPENCL_LAYERS"})) return;
  const cl_device_partition_property oneUnit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
  Rig part;
  check(clCreateSubDevices(rig().device, oneUnit, 1, &part.device, nullptr));
  part.context = Context(clCreateContext(nullptr, 1, &part.device, nullptr, nullptr, nullptr));
  part.queue = part.newQueue();
  expectToBuild(part);
}

TEST(CompileService, NamesAndRemembersARefusalACrashAndAnOverrun) {
  if (!isRerun()) {
    const ScratchFolder cache;
    EXPECT_EQ(compilersStartedBy(1, cache), 2);
    EXPECT_EQ(compilersStartedBy(1, cache), 0);
    EXPECT_EQ(compilersStartedBy(1, cache, {"REPRISE_COMPILE_SECONDS=1"}), 1);
    EXPECT_EQ(compilersStartedBy(1, cache, {"REPRISE_COMPILE_SECONDS=1"}), 0);
  } else if (std::getenv("REPRISE_COMPILE_SECONDS") != nullptr) {
    EXPECT_THAT(failureOf(endlessSource(), CL_COMPILER_NOT_AVAILABLE), HasSubstr("did not finish in 1 s"));
  } else {
    EXPECT_THAT(failureOf("kernel void k() { missing(1); }", CL_BUILD_PROGRAM_FAILURE), HasSubstr("missing"));
    EXPECT_THAT(failureOf(kCrash, CL_COMPILER_NOT_AVAILABLE), HasSubstr("signal"));
  }
}

TEST(CompileService, StartsNoProcessWhileTheUsersCompilersAreBusy) {
  const ScratchFolder cache;
  if (rerunWith({"OPENCL_LAYERS", "REPRISE_LOG=debug", "REPRISE_CACHE=" + cache.path()})) return;
  rig();
  std::vector<os::Descriptor> slots(runtime::kMaxCompilers);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    while (!(slots[i] = os::tryLock("compiler/" + std::to_string(i)))) std::this_thread::sleep_for(5ms);
  }
  std::future<driver::Program> build;
  EXPECT_THAT(messagesDuring([&] {
                build = startBuild(kSource);
                EXPECT_EQ(build.wait_for(300ms), std::future_status::timeout);
              }),
              Not(HasSubstr(kStart)));
  EXPECT_THAT(messagesDuring([&] {
                slots.clear();
                EXPECT_TRUE(build.get());
              }),
              HasSubstr(kStart));
}

TEST(CompileService, OutlivesTheApplicationAndFillsTheCache) {
  if (!isRerun()) {
    const ScratchFolder cache;
    EXPECT_EQ(compilersStartedBy(1, cache, {"LEAVE=1"}), 1);
    EXPECT_EQ(compilersStartedBy(1, cache), 0);
  } else if (const char* cache = std::getenv("REPRISE_CACHE"); std::getenv("LEAVE") != nullptr) {
    // The compiler's first entry says that it has started.
    startBuild(kSource);
    while (std::filesystem::is_empty(cache)) std::this_thread::sleep_for(1ms);
  } else {
    expectToBuild();
  }
}

TEST(CompilePacing, LetsTheCompilerStartOnceEnoughWorkIsPending) {
  namespace pacing = runtime::compile_pacing;
  if (rerunWith({"OPENCL_LAYERS"})) return;
  pacing::awaitRoomFor(1h);
  pacing::noteLaunch();
  auto start = std::async(std::launch::async, [] { pacing::awaitRoomFor(1h); });
  while (!pacing::isWaiting()) std::this_thread::yield();
  pacing::noteWorkAhead(10h);
  EXPECT_EQ(start.wait_for(50ms), std::future_status::timeout);
  pacing::noteWorkAhead(40h);
  start.get();
  EXPECT_FALSE(pacing::isWaiting());
}

std::atomic<int> childSignals = 0;

TEST(CompileService, ShowsTheApplicationNoChild) {
  if (rerunWith({"OPENCL_LAYERS", "REPRISE_CACHE_SIZE=0"})) return;
  rig();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, [](int) { ++childSignals; });
  auto build = startBuild(kSource);
  do {
    ASSERT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
  } while (build.wait_for(1ms) == std::future_status::timeout);
  EXPECT_TRUE(build.get());
  EXPECT_EQ(childSignals, 0);

  std::signal(SIGCHLD, SIG_IGN);
  expectToBuild();
  EXPECT_THAT(failureOf(kCrash, CL_COMPILER_NOT_AVAILABLE), AllOf(HasSubstr("signal"), HasSubstr("prepare")));
}

TEST(CompilePacing, FindsWorkAheadOnlyIfItOutlastsTheWaitForAStall) {
  if (rerunWith({})) return;
  namespace pacing = runtime::compile_pacing;
  pacing::noteWorkAhead(24h);
  EXPECT_FALSE(pacing::awaitWorkAhead(1ms)) << "nothing has been launched";
  pacing::noteLaunch();
  EXPECT_TRUE(pacing::awaitWorkAhead(1ms));
  EXPECT_FALSE(pacing::awaitWorkAhead(0ms)) << "there is no stall to wait for";
  EXPECT_FALSE(pacing::awaitWorkAhead(1h));
  pacing::noteWorkAhead(50ms);
  EXPECT_FALSE(pacing::awaitWorkAhead(1ns));
}

}  // namespace
}  // namespace reprise::test
