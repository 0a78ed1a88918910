#include "runtime/programs/compile_service.hpp"

#include <chrono>
#include <thread>

#include "driver/capabilities.hpp"
#include "driver/execution_traits.hpp"
#include "runtime/compile_pacing.hpp"
#include "runtime/programs/compile_job.hpp"
#include "runtime/programs/driver_program.hpp"
#include "runtime/threads.hpp"
#include "support/disk_cache.hpp"
#include "support/immortal.hpp"
#include "support/installation.hpp"
#include "support/log.hpp"
#include "support/os/named_lock.hpp"
#include "support/os/process.hpp"

namespace reprise::runtime {
namespace {

constexpr std::chrono::milliseconds kLockRetry{25};
constexpr std::size_t kMostErrorBytes = 2000;

struct ApplicationLoader {
  std::string path;
};

struct OwnCompiler : std::function<JobResult(const CompileJob&)> {
  using function::operator=;
};

std::chrono::seconds compileLimit() { return std::chrono::seconds(settings().compileSeconds); }

os::Descriptor tryLockCompilerSlot() {
  for (int slot = 0; slot < kMaxCompilers; ++slot) {
    if (auto lock = os::tryLock("compiler/" + std::to_string(slot))) return lock;
  }
  return os::Descriptor();
}

// The compiler inherits the locks, so they last as long as it does.
JobResult runJob(cl_device_id device, const CompileJob& job, os::Descriptor jobLock, os::Descriptor slot) {
  OutsideDriver outside;
  auto environment = os::environment();
  for (const char* name : {"OPENCL_LAYERS", "REPRISE_REPORT", "REPRISE_REPORT_FILE", "REPRISE_TRACE"}) {
    environment.erase(name);
  }
  if (const auto& [name, value] = driver::capabilities(device).quirks.quickContext; name != nullptr) {
    environment[name] = value;
  }
  environment["REPRISE_LOG"] = "off";
  environment["REPRISE_COMPILE_SECONDS"] = std::to_string(settings().compileSeconds);
  environment["REPRISE_CACHE"] = diskCache().folder().parent_path();
  environment["REPRISE_CACHE_SIZE"] = std::to_string(diskCache().folder().empty() ? 0 : settings().cacheSize);
  std::vector<os::Descriptor> locks;
  locks.push_back(std::move(jobLock));
  locks.push_back(std::move(slot));

  const std::chrono::milliseconds stall(driver::executionTraits(device).contextStallMilliseconds);
  const auto awaitTurn = [&] {
    outside.begin();
    if (settings().fuse != Fuse::Always) compile_pacing::awaitRoomFor(stall);
  };
  if (stall.count() != 0 && settings().fuse != Fuse::Always) compile_pacing::awaitRoomForProcess();
  log(LogLevel::Debug, "running the driver's compiler in another process");
  const auto child = os::runChild({commandPath(), "prepare"}, environment, Writer::encode(job), compileLimit(),
                                  std::move(locks), awaitTurn);
  // The driver may print too, so the result follows a mark.
  const auto mark = job.key().hex();
  JobResult result;
  if (const auto at = child.output.find(mark); child.failure.empty() && at != std::string::npos) {
    Reader(std::string_view(child.output).substr(at + mark.size())).decode(result);
    return result;
  }
  result.status = CL_COMPILER_NOT_AVAILABLE;
  result.text = "the driver's compiler, in `reprise prepare`, " +
                (child.failure.empty() ? "gave no result" : child.failure) +
                (child.timedOut ? "; REPRISE_COMPILE_SECONDS raises the limit" : "");
  if (!child.errors.empty()) result.text += ": " + child.errors.substr(0, kMostErrorBytes);
  if (child.started) job.record(result);
  return result;
}

void pauseForLock() {
  OutsideDriver outside;
  outside.begin();
  std::this_thread::sleep_for(kLockRetry);
}

// A job waits here, in the application, so no process is left waiting when that ends. It holds no lock meanwhile, which
// a fork of the application would keep.
JobResult awaitJob(cl_device_id device, const CompileJob& job, const std::optional<std::string>& staleBinary) try {
  const auto lockName = "job/" + digest({diskCache().folder().string(), job.key().hex()}).hex();
  // Long enough for the compilers that hold the slots to reach a usual limit.
  const auto patience = 2 * std::max(compileLimit(), std::chrono::seconds(std::chrono::minutes(2)));
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (; std::chrono::steady_clock::now() < deadline; pauseForLock()) {
    auto jobLock = os::tryLock(lockName);
    if (!jobLock) continue;
    if (auto binary = job.findBinary(); binary && binary != staleBinary) return {CL_SUCCESS, std::move(*binary)};
    if (auto failure = job.findFailure()) return *failure;
    if (const auto& own = immortal<OwnCompiler>()) return own(job);
    if (auto slot = tryLockCompilerSlot()) return runJob(device, job, std::move(jobLock), std::move(slot));
  }
  return {CL_COMPILER_NOT_AVAILABLE, "this user's compilers were busy for " + std::to_string(patience.count()) + " s"};
} catch (const std::runtime_error& error) {
  return {CL_COMPILER_NOT_AVAILABLE, std::string("the driver's compiler was not started: ") + error.what()};
}

}  // namespace

driver::Program buildOptional(cl_context context, cl_device_id device, const std::string& source,
                              const std::string& options, const std::vector<WarmUp>& warmUps) {
  const CompileJob job{immortal<ApplicationLoader>().path, driver::capabilities(device).identity, source, options,
                       warmUps};
  const auto cached = job.findBinary();
  if (auto program = cached ? loadBinary(context, device, *cached, options) : driver::Program()) return program;

  const auto result = awaitJob(device, job, cached);
  if (result.status != CL_SUCCESS) throw driver::Error(result.status, result.text);
  auto program = loadBinary(context, device, result.text, options);
  driver::require(static_cast<bool>(program), CL_INVALID_BINARY,
                  "the driver refuses the binary that its compiler made");
  return program;
}

JobResult runOptional(cl_device_id device, JobKind kind, const std::string& request, const std::string& extra) {
  const auto& identity = driver::capabilities(device).identity;
  return awaitJob(device, {immortal<ApplicationLoader>().path, identity, request, "", {}, kind, extra}, std::nullopt);
}

void compileWith(std::function<JobResult(const CompileJob&)> compiler) {
  immortal<OwnCompiler>() = std::move(compiler);
}

void setApplicationLoader(const std::string& path) { immortal<ApplicationLoader>().path = path; }

}  // namespace reprise::runtime
