#include "support/trace.hpp"

#include <algorithm>
#include <atomic>
#include <nlohmann/json.hpp>
#include <ostream>
#include <unordered_map>

namespace reprise::observe {
namespace {

using Json = nlohmann::json;

// Perfetto draws each of these as a process, and each lane as one of its threads.
enum Track : std::uint8_t { kHost = 1, kRuns, kLaunches };
constexpr std::size_t kMostLanes = 32;

// Keeps spans that overlap in different lanes, while there are enough. They come in the order of their starts.
class Lanes {
 public:
  std::size_t place(Clock::time_point start, Clock::time_point end) {
    auto lane = std::ranges::find_if(ends_, [&](Clock::time_point busyUntil) { return busyUntil <= start; });
    if (lane == ends_.end())
      lane = ends_.size() < kMostLanes ? ends_.insert(lane, end) : std::ranges::max_element(ends_);
    *lane = std::max(*lane, end);
    return static_cast<std::size_t>(lane - ends_.begin()) + 1;
  }

 private:
  std::vector<Clock::time_point> ends_;
};

class EventWriter {
 public:
  EventWriter(std::ostream& stream, Clock::time_point origin) : stream_(stream), origin_(origin) {}

  void nameTrack(Track track, const char* name) {
    put({{"ph", "M"}, {"name", "process_name"}, {"pid", track}, {"args", {{"name", name}}}});
  }

  void span(Track track, std::size_t lane, std::string_view name, Clock::time_point start, Clock::time_point end,
            const Json& arguments = Json::object()) {
    put({{"ph", "X"},
         {"name", name},
         {"pid", track},
         {"tid", lane},
         {"ts", microseconds(start - origin_)},
         {"dur", microseconds(end - start)},
         {"args", arguments}});
  }

  void run(const DeviceRun& run, std::size_t number) {
    span(kRuns, runLanes_.place(run.start, run.end), run.name, run.start, run.end,
         {{"run", number}, {"depth", run.depth}, {"peakBytes", run.peakBytes}});
    std::unordered_map<std::uint32_t, Point> starts;
    for (const auto& launch : run.launches) {
      const auto start = run.start + launch.start;
      const auto end = run.start + launch.end;
      const Point point = starts[launch.id] = {launchLanes_.place(start, end), start};
      Json arguments{{"run", number}, {"id", launch.id}, {"depth", launch.depth}};
      if (launch.depth != 0) arguments["parent"] = launch.parent;
      span(kLaunches, point.lane, run.functions.at(launch.function).name, start, end, arguments);
      if (launch.depth != 0 && starts.contains(launch.parent)) arrow(starts.at(launch.parent), point);
    }
  }

 private:
  struct Point {
    std::size_t lane = 0;
    Clock::time_point time;
  };

  static double microseconds(Clock::duration time) { return std::chrono::duration<double, std::micro>(time).count(); }

  void arrow(Point from, Point to) {
    ++arrows_;
    for (const auto& [phase, point] : {std::pair{"s", from}, std::pair{"f", to}}) {
      put({{"ph", phase},
           {"name", "enqueue"},
           {"cat", "enqueue"},
           {"id", arrows_},
           {"bp", "e"},
           {"pid", kLaunches},
           {"tid", point.lane},
           {"ts", microseconds(point.time - origin_)}});
    }
  }

  // File names in the events may be in any encoding.
  void put(const Json& event) {
    stream_ << separator_ << event.dump(-1, ' ', false, Json::error_handler_t::replace);
    separator_ = ",\n";
  }

  std::ostream& stream_;
  Clock::time_point origin_;
  const char* separator_ = "\n";
  std::uint64_t arrows_ = 0;
  Lanes runLanes_;
  Lanes launchLanes_;
};

std::uint32_t threadNumber() {
  static std::atomic<std::uint32_t> threads = 0;
  thread_local const std::uint32_t kNumber = ++threads;
  return kNumber;
}

}  // namespace

std::size_t Trace::take(std::size_t wanted) {
  const auto granted = std::min(wanted, room_);
  room_ -= granted;
  dropped_ += wanted - granted;
  return granted;
}

void Trace::addCall(const char* name, Clock::time_point start, Clock::time_point end) {
  if (take(1) != 0) calls_.push_back({name, threadNumber(), start, end});
}

void Trace::addRun(DeviceRun run) {
  const auto granted = take(1 + run.launches.size());
  if (granted == 0) return;
  std::ranges::sort(run.launches, {}, [](const auto& launch) { return std::pair(launch.start, launch.depth); });
  run.launches.resize(granted - 1);
  run.launches.shrink_to_fit();
  runs_.insert(std::ranges::upper_bound(runs_, run.start, {}, &DeviceRun::start), std::move(run));
}

void Trace::write(std::ostream& stream) const {
  stream << R"({"otherData":)" << Json{{"full", room_ == 0}, {"droppedEvents", dropped_}} << R"(,"traceEvents":[)";
  EventWriter writer(stream, origin_);
  writer.nameTrack(kHost, "Host calls");
  writer.nameTrack(kRuns, "Executor runs");
  writer.nameTrack(kLaunches, "Launches on the device");
  for (const auto& call : calls_) writer.span(kHost, call.thread, call.name, call.start, call.end);
  for (std::size_t i = 0; i < runs_.size(); ++i) writer.run(runs_[i], i);
  stream << "\n]}\n";
}

}  // namespace reprise::observe
