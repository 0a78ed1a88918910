#include "runtime/loops/preparation.hpp"

#include <algorithm>
#include <stdexcept>

#include "driver/capabilities.hpp"
#include "runtime/program.hpp"
#include "runtime/programs/binary.hpp"
#include "runtime/programs/compiler_process.hpp"
#include "runtime/threads.hpp"
#include "support/disk_cache.hpp"
#include "support/installation.hpp"
#include "support/log.hpp"
#include "support/os/files.hpp"
#include "support/os/process.hpp"

namespace reprise::runtime {
namespace {

// A request's fields, each after its length: the device's identity, then a recipe and a name for each kernel. An
// empty recipe is the one before.
void putField(std::string& request, std::string_view field) {
  request.append(std::to_string(field.size())).append(":").append(field);
}

std::string takeField(std::string_view& request) {
  const auto colon = request.find(':');
  std::string field(request.substr(colon + 1, std::stoul(std::string(request.substr(0, colon)))));
  request.remove_prefix(colon + 1 + field.size());
  return field;
}

std::string requestFor(const Routines& routines) {
  std::string request;
  putField(request, driver::capabilities(routines.front()->device()).identity);
  const Build* last = nullptr;
  for (const auto& routine : routines) {
    const auto* build = routine->build().get();
    if (build == nullptr) continue;
    const Binary binary{CL_PROGRAM_BINARY_TYPE_NONE, build->recipe(), build->recipe().needsLowering ? "" : "unused"};
    putField(request, last != nullptr && last->identity() == build->identity() ? "" : encodeBinary(binary));
    putField(request, routine->name());
    last = build;
  }
  return last == nullptr ? "" : request;
}

Digest markOf(std::string_view request) {
  return digest({"prepared", compilerStamp(), modeName(settings().mode), request});
}

}  // namespace

void prepareElsewhere(const Routines& routines) {
  if (routines.empty() || diskCache().folder().empty()) return;
  const auto request = requestFor(routines);
  if (request.empty() || diskCache().find(markOf(request))) return;
  auto environment = os::environment();
  for (const char* name : {"OPENCL_LAYERS", "REPRISE_REPORT", "REPRISE_TRACE"}) environment.erase(name);
  environment["REPRISE_LOG"] = "off";
  environment["REPRISE_CACHE"] = diskCache().folder().parent_path();
  const os::Command command{commandPath(), "prepare"};
  const std::chrono::seconds limit(settings().compileSeconds);
  waitOutsideDriver([&] {
    const auto child = os::runChild(command, environment, request, limit);
    if (child.failure.empty()) return;
    log(LogLevel::Info, "`reprise prepare` " + child.failure + ", so this process compiles the loop: " + child.errors);
  });
}

void prepare(std::string_view request, std::span<const cl_device_id> devices) {
  const auto mark = markOf(request);
  const auto found = std::ranges::find(devices, takeField(request),
                                       [](cl_device_id device) { return driver::capabilities(device).identity; });
  if (found == devices.end()) throw std::runtime_error("the application's device is not among this process's");
  auto* const device = *found;

  // Processes that start together want the same, so one compiles for all.
  os::makePrivateFolder(diskCache().folder());
  os::lockUntilExit(diskCache().folder() / "prepare.lock");
  if (diskCache().find(mark)) return;

  cl_int status = CL_SUCCESS;
  const auto context =
      driver::Context::adopt(driver::api().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
  driver::check(status, "clCreateContext");
  Routines routines;
  for (std::shared_ptr<const Build> build; !request.empty();) {
    const auto binary = takeField(request);
    if (!binary.empty()) build = std::make_shared<const Build>(context.get(), device, decodeBinary(binary).recipe);
    routines.push_back(Routine::of(context.get(), device, build, takeField(request)));
  }
  // Loading the binary, as the second does, is a compilation of its own to some drivers, with its own cache.
  const Fusion fromSource(routines);
  if (!driver::capabilities(device).quirks.cachesBuilds) const Fusion fromBinary(routines);
  diskCache().store(mark, "");
}

}  // namespace reprise::runtime
