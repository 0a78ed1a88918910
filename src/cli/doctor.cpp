#include <reprise/cl_reprise_capacity.h>

#include <algorithm>
#include <future>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/doctor_text.hpp"
#include "cli/findings.hpp"
#include "driver/known_libraries.hpp"
#include "support/disk_cache.hpp"
#include "support/installation.hpp"

namespace reprise::cli {
namespace {

Json pathOrNull(const std::filesystem::path& path) { return path.empty() ? Json() : Json(path.string()); }

Json addedTo(const Json& before, const Json& after) {
  Json added = Json::array();
  std::ranges::copy_if(after, std::back_inserter(added),
                       [&](const Json& name) { return std::ranges::find(before, name) == before.end(); });
  return added;
}

// A chosen mode is the only one that is tested.
void runSelfTests(Json& device, const Json& unavailableModes, Findings& findings) {
  const unsigned number = device["number"];
  std::vector<std::pair<std::string, std::future<Json>>> tests;
  for (const Mode mode : kAllModes) {
    if (settings().mode != Mode::Auto && settings().mode != mode) continue;
    auto& [name, answer] = tests.emplace_back(modeName(mode), std::future<Json>());
    // Side by side, since most of the time goes into the driver's compiler.
    if (!unavailableModes.contains(name))
      answer = std::async(std::launch::async, probeWorkloads, Side::Layer, number, 0, mode);
  }
  for (auto& [mode, answer] : tests) {
    auto& test = device["selfTests"][mode];
    if (!answer.valid()) {
      test = {{"result", "unavailable"}, {"why", unavailableModes[mode]}};
      continue;
    }
    try {
      const auto capacity = answer.get().at("capacity");
      if (device["capacity"].is_null()) device["capacity"] = capacity;
      test = {{"result", "passed"}};
    } catch (const std::exception& error) {
      test = {{"result", "failed"}, {"why", error.what()}};
      findings.push_back({true, "mode " + mode + " failed its test on device " + std::to_string(number),
                          "if the reason names no setting, set REPRISE_MODE to a mode that passed"});
    }
  }
}

// Null, with a finding, if the layer is not loaded.
Json devicesWithLayer(const Loaders& loaders, std::size_t count, Findings& findings) {
  try {
    enableLayer(loaders);
    auto devices = probeDevices(Side::Layer);
    const auto isOurs = [](const std::string& name) { return name.starts_with(CL_REPRISE_CAPACITY_EXTENSION_NAME); };
    if (devices.size() == count && std::ranges::any_of(devices[0]["extensions"], isOurs)) return devices;
    findings.push_back({true, loaders.layered.string() + " did not load the layer", kLoaderRemedy});
  } catch (const std::runtime_error& error) {
    findings.push_back({true, error.what(), "install Reprise again, with bin/ and lib/ side by side"});
  }
  return {};
}

Json examineDevices(const Loaders& loaders, std::optional<unsigned> only, Findings& findings) {
  Json bare = Json::array();
  try {
    preferLayeredLoader(loaders);
    bare = probeDevices(Side::Driver);
  } catch (const std::runtime_error& error) {
    findings.push_back({true, std::string("the devices cannot be listed, even without the layer: ") + error.what(),
                        "set OCL_ICD_VENDORS to one .icd file at a time, to find the driver at fault"});
    return bare;
  }
  if (bare.empty()) {
    findings.push_back({true, "there is no OpenCL device",
                        "install your device's driver, or one for the CPU (on Debian: apt install " +
                            std::string(driver::kCpuDriverPackage) + ")"});
    return bare;
  }
  if (only && *only >= bare.size()) throw std::runtime_error("there is no OpenCL device " + std::to_string(*only));

  const Json layered = loaders.layered.empty() ? Json() : devicesWithLayer(loaders, bare.size(), findings);
  Json devices = Json::array();
  for (unsigned number = 0; number < bare.size(); ++number) {
    if (only.value_or(number) != number) continue;
    const Json& own = bare[number];
    const Json& seen = layered.is_null() ? own : layered[number];
    Json device{{"number", number}};
    device.update(own);
    device.erase("unavailableModes");
    device["addedFeatures"] = addedTo(own["features"], seen["features"]);
    device["addedExtensions"] = addedTo(own["extensions"], seen["extensions"]);
    device["capacity"] = nullptr;
    device["selfTests"] = Json::object();
    if (!layered.is_null()) runSelfTests(device, own["unavailableModes"], findings);
    devices.push_back(std::move(device));
  }
  return devices;
}

}  // namespace

int doctor(std::optional<unsigned> deviceNumber, bool asJson) {
  const auto loaders = findLoaders("");
  Findings findings;
  checkLoaders(loaders, findings);
  checkDriverFiles(findings);
  checkCache(findings);
  const bool hasLoader = !loaders.usual.empty() || !loaders.layered.empty();
  Json diagnosis{{"version", REPRISE_VERSION},
                 {"layer", layerPath().string()},
                 {"loader", pathOrNull(loaders.layered.empty() ? loaders.usual : loaders.layered)},
                 {"cache", pathOrNull(diskCache().folder())},
                 {"devices", hasLoader ? examineDevices(loaders, deviceNumber, findings) : Json::array()},
                 {"problems", Json::array()},
                 {"notes", Json::array()}};
  for (const auto& [isProblem, what, fix] : findings) {
    diagnosis[isProblem ? "problems" : "notes"].push_back({{"what", what}, {"fix", fix}});
  }
  std::cout << (asJson ? jsonText(diagnosis, 2) + "\n" : doctorText(diagnosis));
  return diagnosis["problems"].empty() ? 0 : 1;
}

}  // namespace reprise::cli
