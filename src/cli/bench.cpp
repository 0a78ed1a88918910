#include <fmt/core.h>

#include <stdexcept>

#include "cli/commands.hpp"
#include "cli/loader.hpp"
#include "cli/probe.hpp"

namespace reprise::cli {

int bench(unsigned deviceNumber, double seconds, bool asJson) {
  enableLayer(findLoaders(""));
  // The bare driver compiles nothing in the background, so its times settle sooner.
  const auto bare = probeWorkloads(Side::Driver, deviceNumber, seconds / 3, settings().mode);
  const auto layered = probeWorkloads(Side::Layer, deviceNumber, seconds, settings().mode);
  if (!layered.contains("capacity")) throw std::runtime_error("the layer was not loaded; see `reprise doctor`");
  const auto& without = bare["microseconds"];
  const auto& with = layered["microseconds"];
  if (asJson) {
    fmt::print("{}\n", jsonText({{"device", bare["device"]}, {"driver", without}, {"reprise", with}}, 2));
    return 0;
  }

  constexpr std::string_view kRow = "{:<38}{:>9}{:>9}{:>10}\n";
  fmt::print("{}\n", bare["device"].get<std::string>());
  fmt::print(kRow, "Microseconds for each launch", "driver", "Reprise", "speed-up");
  const auto figure = [](double value) { return fmt::format("{:.{}f}", value, value < 1 ? 3 : 2); };
  for (const auto& [name, time] : with.items()) {
    // Kernels that enqueue are never given to the bare driver.
    const bool compared = without.contains(name);
    fmt::print(kRow, name, compared ? figure(without[name]) : "-", figure(time),
               compared ? fmt::format("{:.2f}x", without[name].get<double>() / time.get<double>()) : "-");
  }
  return 0;
}

}  // namespace reprise::cli
