// The report as data. python/reprise/_report.py reads it.
#include <nlohmann/json.hpp>

#include "support/report/report.hpp"

namespace reprise::observe {
namespace {

using Json = nlohmann::json;

template <class Enum>
const char* keyOf(Enum value, std::initializer_list<const char*> keys) {
  return std::data(keys)[static_cast<std::size_t>(value)];
}

Json totalsJson(const Totals& totals) {
  return {{"launches", totals.launches},
          {"fused", totals.fused},
          {"merged", totals.merged},
          {"overlapped", totals.overlapped},
          {"secondsSaved", totals.secondsSaved},
          {"secondsAtStake", totals.secondsAtStake}};
}

Json loopJson(const LoopReport& loop) {
  auto json = totalsJson(loop);
  json["kind"] = keyOf(loop.kind, {"host loop", "command buffer", "no loop"});
  json["kernels"] = loop.kernels;
  json["backends"] = loop.backends;
  auto& causes = json["causes"] = Json::array();
  for (const auto& [prevents, kernel, reason, remedy] : loop.causes) {
    causes.push_back({{"prevents", keyOf(prevents, {"fusing", "merging", "overlapping"})},
                      {"kernel", kernel.empty() ? Json() : Json(kernel)},
                      {"reason", reason},
                      {"remedy", remedy}});
  }
  return json;
}

void addMeasurements(Json& json, const Measurements& measured) {
  using Seconds = std::chrono::duration<double>;
  for (std::size_t use = 0; use < kUses; ++use) {
    const auto* key = keyOf(use, {"beforeOpencl", "startUp", "building", "kernels", "transfers", "otherCalls", "host"});
    json["seconds"][key] = measured.seconds.at(use);
  }
  auto& calls = json["calls"] = Json::array();
  for (const auto& call : measured.calls) {
    calls.push_back({{"name", call.name},
                     {"count", call.count},
                     {"seconds", Seconds(call.total).count()},
                     {"longestSeconds", Seconds(call.longest).count()}});
  }
  const auto& totals = measured.deviceEnqueue;
  json["deviceEnqueue"] = {
      {"depth", totals.depth}, {"peakBytes", totals.peakBytes}, {"leakedEvents", totals.leakedEvents}};
}

}  // namespace

std::string jsonOf(const Report& report) {
  auto json = totalsJson(report);
  json["answer"] = answerOf(report);
  json["basis"] = keyOf(report.basis, {"measured", "remembered", "assumed"});
  auto& loops = json["loops"] = Json::array();
  for (const auto& loop : report.loops) loops.push_back(loopJson(loop));
  auto& kernels = json["kernels"] = Json::array();
  for (const auto& [name, count] : report.kernels) {
    kernels.push_back({{"name", name}, {"byHost", count.byHost}, {"byKernels", count.byKernels}});
  }
  json["seconds"] = json["calls"] = json["deviceEnqueue"] = nullptr;
  if (report.measurements) addMeasurements(json, *report.measurements);
  // A file's name, or a driver's message, need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace reprise::observe
