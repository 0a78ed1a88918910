// Drivers can crash or hang, and the layer reads its settings once. So `reprise doctor` and `reprise bench` put each
// question to a process of its own, `reprise probe`, which answers in JSON.
#pragma once

#include <array>
#include <nlohmann/json.hpp>
#include <string>

#include "support/settings.hpp"

namespace reprise::cli {

using Json = nlohmann::ordered_json;

inline constexpr std::array kAllModes{Mode::Auto, Mode::Waves, Mode::Resident, Mode::Single};

// The bare driver, or the layer as enableLayer() has set it up.
enum class Side : std::uint8_t { Driver, Layer };

// These throw std::runtime_error with the reason if there is no answer.

// For each device: name, type, platform, version, driverVersion, features, extensions, withheldFeatures and
// unavailableModes.
Json probeDevices(Side side);

// Runs the workloads, once or for so many seconds. Gives device, microseconds (for each launch, by workload) and, with
// the layer, capacity, which is null on a device without device enqueue.
Json probeWorkloads(Side side, unsigned deviceNumber, double seconds, Mode mode);

// Drivers' names and messages may be in any encoding.
inline std::string jsonText(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace reprise::cli
