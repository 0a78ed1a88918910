#include "runtime/programs/compiler_process.hpp"

#include <algorithm>

#include "driver/api.hpp"
#include "module/serialization.hpp"
#include "support/disk_cache.hpp"
#include "support/installation.hpp"
#include "support/log.hpp"
#include "support/os/files.hpp"
#include "support/os/process.hpp"

namespace reprise::runtime {
namespace {

bool isCurrent(const CompileResult& result, const CompileRequest& request) {
  // A new header would hide the one that was read.
  if (std::ranges::any_of(result.absentFiles, [](const std::string& path) { return os::readFile(path).has_value(); })) {
    return false;
  }
  return std::ranges::all_of(result.includedFiles, [&](const SourceFile& file) {
    return std::ranges::count(request.savedFiles, file.name, &SourceFile::name) != 0 ||
           os::readFile(file.name) == file.text;
  });
}

os::Finished runChild(const std::string& request) {
  auto environment = os::environment();
  environment.erase("LD_PRELOAD");  // It is meant for the application.
  const std::chrono::seconds limit(settings().compileSeconds);
  return os::runChild({commandPath(), "compile"}, environment, request, limit);
}

}  // namespace

std::string compilerStamp() {
  std::error_code missing;
  const auto path = commandPath();
  return std::to_string(std::filesystem::file_size(path, missing)) + " " +
         std::to_string(std::filesystem::last_write_time(path, missing).time_since_epoch().count());
}

CompileResult runCompiler(const CompileRequest& request) {
  const auto bytes = serialize(request);
  const auto key = digest({"compiler", compilerStamp(), bytes});
  if (const auto cached = diskCache().find(key)) {
    auto result = deserialize<CompileResult>(*cached);
    if (result && isCurrent(*result, request)) return std::move(*result);
  }

  log(LogLevel::Debug, "running the compiler");
  const auto child = runChild(bytes);
  auto result = deserialize<CompileResult>(child.output);
  if (!result) {
    const auto failure =
        child.failure.empty() ? "gave no result that this release of the layer can read" : child.failure;
    throw driver::Error(CL_BUILD_PROGRAM_FAILURE,
                        "error: Reprise's compiler, " + commandPath().string() + ", " + failure +
                            (child.timedOut ? "; REPRISE_COMPILE_SECONDS raises the limit\n" : "\n") + child.errors);
  }
  // A failure may be for want of a file, which a cached result would not notice.
  if (result->success) diskCache().store(key, child.output);
  return std::move(*result);
}

}  // namespace reprise::runtime
