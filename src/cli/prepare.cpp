// The compile service's other process. It finishes, and fills the cache, even if the application does not stay.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/devices.hpp"
#include "cli/warm_up.hpp"
#include "driver/capabilities.hpp"
#include "plan/group_sizes.hpp"
#include "plan/preparation.hpp"
#include "runtime/programs/compile_job.hpp"
#include "runtime/programs/driver_program.hpp"
#include "support/os/process.hpp"
#include "support/os/threads.hpp"
#include "support/settings.hpp"

namespace reprise::cli {
namespace {

cl_device_id deviceOf(const runtime::CompileJob& job) {
  const auto devices = openDevices(job.loader.empty() ? kLoaderName : job.loader);
  const auto found =
      std::ranges::find(devices, job.device, [](cl_device_id device) { return driver::capabilities(device).identity; });
  driver::require(found != devices.end(), CL_COMPILER_NOT_AVAILABLE,
                  "`reprise prepare` does not find the application's device");
  return *found;
}

std::string binaryFor(const runtime::CompileJob& job, cl_context context, cl_device_id device) {
  const auto program = runtime::programFromSource(context, job.source);
  runtime::buildInDriver(program.get(), {device}, job.options + " -cl-kernel-arg-info");
  // A driver that compiles at a launch puts that code in the binary too.
  for (const auto& launch : job.warmUps) warmUp(context, device, program.get(), launch);
  auto binary = runtime::driverBinary(program.get(), device);
  // Some drivers compile again when they load a binary, and keep that in a cache of their own.
  driver::require(!binary.empty() && runtime::loadBinary(context, device, binary, job.options), CL_INVALID_BINARY,
                  "the driver gives no binary that it can load again");
  return binary;
}

runtime::JobResult recorded(const runtime::CompileJob& job, const std::function<std::string()>& work) {
  job.recordStart();
  runtime::JobResult result;
  try {
    result.text = work();
  } catch (const driver::Error& error) {
    result = {error.code(), error.what()};
  }
  job.record(result);
  return result;
}

std::string resultOf(const runtime::CompileJob& job) {
  auto* const device = deviceOf(job);
  cl_int status = CL_SUCCESS;
  auto* const context = driver::api().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  driver::check(status, "clCreateContext, in `reprise prepare`,");
  if (job.kind == runtime::JobKind::Binary) return binaryFor(job, context, device);
  if (job.kind == runtime::JobKind::GroupSize) return plan::GroupSizes::answer(context, device, job.source);
  runtime::compileWith(
      [=](const auto& step) { return recorded(step, [&] { return binaryFor(step, context, device); }); });
  return plan::prepareHere(context, device, job.source, job.extra);
}

}  // namespace

int prepare() {
  os::lowerThreadPriority();
  os::makeSelfExpendable();
  // An application that is still there ends it first, and can then name the cause.
  const std::chrono::seconds limit(settings().compileSeconds + 1);
  os::endSelfAfter(limit);
  // The application holds back the input's end until it can spare the device.
  std::ostringstream input;
  input << std::cin.rdbuf();
  os::endSelfAfter(limit);
  runtime::CompileJob job;
  runtime::Reader(input.view()).decode(job);

  const auto result = recorded(job, [&] { return resultOf(job); });
  std::cout << job.key().hex() << runtime::Writer::encode(result) << std::flush;
  std::_Exit(0);  // A driver's exit handlers can only take time or crash.
}

}  // namespace reprise::cli
