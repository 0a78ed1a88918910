#include "support/observe.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>

#include "support/immortal.hpp"
#include "support/log.hpp"
#include "support/os/environment.hpp"
#include "support/summary.hpp"
#include "support/trace.hpp"

namespace reprise::observe {
namespace {

// Each of several processes can have a file of its own.
std::string tracePath() {
  if (settings().trace.empty()) return "";
  auto path = settings().trace;
  if (const auto at = path.find("%p"); at != std::string::npos) path.replace(at, 2, std::to_string(os::processId()));
  return std::filesystem::absolute(path);
}

struct Observations {
  std::mutex mutex;
  int process = os::processId();
  std::string path = tracePath();
  Summary summary;
  Trace trace{path.empty() ? 0 : settings().traceEvents};
};

template <class Change>
void update(Change change) {
  if (!enabled()) return;
  auto& all = immortal<Observations>();
  const std::lock_guard lock(all.mutex);
  change(all);
}

template <class Map>
auto& rowOf(Map& map, std::string_view name) {
  const auto found = map.find(name);
  return found != map.end() ? found->second : map[std::string(name)];
}

void finish() {
  if (immortal<Observations>().process != os::processId()) return;  // A forked child has its parent's handlers.
  update([](const Observations& all) {
    if (settings().report) static_cast<void>(std::fputs(all.summary.text().c_str(), stderr));
    if (all.path.empty()) return;
    std::ofstream file(all.path);
    all.trace.write(file);
    if (!file.flush()) log(LogLevel::Error, "cannot write the trace to " + all.path);
    if (all.trace.room() == 0) log(LogLevel::Error, "the trace is cut short; REPRISE_TRACE_EVENTS raises its bound");
  });
}

}  // namespace

void start() {
  if (!settings().report && settings().trace.empty()) return;
  immortal<Observations>();
  detail::started = std::atexit(finish) == 0;
}

void detail::noteCall(const char* name, Clock::time_point start) noexcept {
  const auto end = Clock::now();
  try {
    update([&](Observations& all) {
      auto& calls = rowOf(all.summary.calls, name);
      ++calls.count;
      calls.total += end - start;
      calls.longest = std::max(calls.longest, end - start);
      all.trace.addCall(name, start, end);
    });
  } catch (const std::bad_alloc&) {
    return;  // The application's call has succeeded all the same.
  }
}

void noteLaunch(std::string_view kernel, std::uint64_t launches) {
  update([&](Observations& all) { rowOf(all.summary.launches, kernel).byHost += launches; });
}

void noteFusedLoop(std::string_view kernels, std::uint64_t launches) {
  update([&](Observations& all) { rowOf(all.summary.loops, kernels).fusedLaunches += launches; });
}

void noteUnfusedLoop(std::string_view kernels, std::string_view reason) {
  update([&](Observations& all) { rowOf(all.summary.loops, kernels).reason = reason; });
}

void noteRun(DeviceRun run) {
  update([&](Observations& all) {
    auto& summary = all.summary;
    for (const auto& function : run.functions) {
      if (function.launches != 0) rowOf(summary.launches, function.name).byDevice += function.launches;
    }
    summary.depth = std::max(summary.depth, run.depth);
    summary.peakBytes = std::max(summary.peakBytes, run.peakBytes);
    summary.leakedEvents += run.leakedEvents;
    all.trace.addRun(std::move(run));
  });
}

std::size_t traceRoom() {
  std::size_t room = 0;
  update([&](const Observations& all) { room = all.trace.room(); });
  return room;
}

}  // namespace reprise::observe
