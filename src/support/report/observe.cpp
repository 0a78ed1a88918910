#include "support/observe.hpp"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "support/disk_cache.hpp"
#include "support/immortal.hpp"
#include "support/log.hpp"
#include "support/os/descriptor.hpp"
#include "support/os/environment.hpp"
#include "support/os/files.hpp"
#include "support/report/report.hpp"
#include "support/trace.hpp"

namespace reprise::observe {
namespace {

// Each of several processes can have a file of its own.
std::string outputPath(std::string path) {
  if (path.empty()) return "";
  if (const auto at = path.find("%p"); at != std::string::npos) path.replace(at, 2, std::to_string(os::processId()));
  return std::filesystem::absolute(path);
}

struct Observations {
  std::mutex mutex;
  int process = os::processId();
  std::string tracePath = outputPath(settings().trace);
  std::string reportPath = outputPath(settings().reportFile);
  CallTimes callTimes;
  DeviceEnqueueTotals deviceEnqueue;
  Trace trace{tracePath.empty() ? 0 : settings().traceEvents};
};

template <class Change>
void update(Change change) {
  if (!enabled()) return;
  auto& all = immortal<Observations>();
  const std::lock_guard lock(all.mutex);
  change(all);
}

Report presentReport() {
  std::optional<Measurements> measured;
  update(
      [&](const Observations& all) { measured = {all.callTimes.seconds(), all.callTimes.calls(), all.deviceEnqueue}; });
  return makeReport(gatherFacts(), std::move(measured));
}

void writeJson(const Report& report, const std::string& path) {
  std::ofstream file(path);
  if (!(file << jsonOf(report)).flush()) os::throwErrno(path);
}

// Returns where, or nothing if no file is named and the cache is off.
std::string saveJson(const Report& report) {
  if (const auto& chosen = immortal<Observations>().reportPath; !chosen.empty()) {
    writeJson(report, chosen);
    return chosen;
  }
  if (diskCache().folder().empty()) return "";
  const auto path = diskCache().folder() / "report.json";
  os::makePrivateFolder(diskCache().folder());
  os::replaceFile(path, jsonOf(report));
  return path;
}

void finishReport() try {
  const auto report = presentReport();
  static_cast<void>(std::fputs(textOf(report).c_str(), stderr));
  const auto path = saveJson(report);
  if (!path.empty()) static_cast<void>(std::fprintf(stderr, "As JSON: %s\n", path.c_str()));
} catch (const std::exception& error) {
  log(LogLevel::Error, std::string("cannot write the report: ") + error.what());
}

void finishTrace(const Observations& all) {
  std::ofstream file(all.tracePath);
  all.trace.write(file);
  if (!file.flush()) log(LogLevel::Error, "cannot write the trace to " + all.tracePath);
  if (all.trace.room() == 0) log(LogLevel::Error, "the trace is cut short; REPRISE_TRACE_EVENTS raises its bound");
}

void finish() {
  if (immortal<Observations>().process != os::processId()) return;  // A forked child has its parent's handlers.
  if (settings().report) finishReport();
  if (!settings().trace.empty()) update(finishTrace);
}

}  // namespace

void start() {
  if (settings().fuse == Fuse::Off) noteNoFusion("REPRISE_FUSE is 0");
  if (!settings().report && settings().trace.empty()) return;
  immortal<Observations>();
  detail::started = std::atexit(finish) == 0;
}

void detail::noteCall(const char* name, Clock::time_point start) noexcept {
  const auto end = Clock::now();
  try {
    update([&](Observations& all) {
      all.callTimes.noteCall(name, end - start);
      all.trace.addCall(name, start, end);
    });
  } catch (const std::bad_alloc&) {
    return;  // The application's call has succeeded all the same.
  }
}

void noteTransfer(std::size_t bytes, bool blocks) {
  update([&](Observations& all) { all.callTimes.noteTransfer(bytes, blocks); });
}

void noteRun(DeviceRun run) {
  update([&](Observations& all) {
    all.deviceEnqueue.add(run);
    all.trace.addRun(std::move(run));
  });
}

std::size_t traceRoom() {
  std::size_t room = 0;
  update([&](const Observations& all) { room = all.trace.room(); });
  return room;
}

void writeReport(const std::string& path) { writeJson(presentReport(), path); }

}  // namespace reprise::observe
