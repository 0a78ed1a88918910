#include "cli/doctor_text.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace reprise::cli {
namespace {

std::string textOf(const Json& value) { return value.is_null() ? "none" : value.get<std::string>(); }

std::string listOf(const Json& names) {
  return names.empty() ? "none" : join(names.get<std::vector<std::string>>(), ", ");
}

std::string labelled(std::string_view label, const std::string& text) {
  return fmt::format("  {:<14}{}\n", label, text);
}

std::string deviceText(const Json& device) {
  std::string text = fmt::format("\nDevice {}: {} ({})\n", device["number"].get<unsigned>(), textOf(device["name"]),
                                 textOf(device["type"]));
  text += labelled("Driver", textOf(device["platform"]) + " " + textOf(device["driverVersion"]));
  text += labelled("It has", listOf(device["features"]));
  text += labelled("Reprise adds", listOf(device["addedFeatures"]));
  for (const auto& [feature, why] : device["withheldFeatures"].items()) {
    text += labelled("Not added", feature + ": " + textOf(why));
  }
  text += labelled("Extensions", listOf(device["addedExtensions"]));
  if (const auto& capacity = device["capacity"]; !capacity.is_null()) {
    text += labelled(
        "Capacity",
        fmt::format("{} pending launches of {} bytes in {} (REPRISE_MEMORY)", capacity["pendingLaunches"].get<Bytes>(),
                    capacity["bytesPerLaunch"].get<Bytes>(), formatBytes(capacity["budgetBytes"].get<Bytes>())));
  }
  for (const auto& [mode, test] : device["selfTests"].items()) {
    text += labelled("Mode " + mode, textOf(test["result"]) + (test.contains("why") ? ": " + textOf(test["why"]) : ""));
  }
  return text;
}

}  // namespace

std::string doctorText(const Json& diagnosis) {
  std::string text = "Reprise " + textOf(diagnosis["version"]) + "\n" + labelled("Layer", textOf(diagnosis["layer"])) +
                     labelled("Loader", textOf(diagnosis["loader"])) + labelled("Cache", textOf(diagnosis["cache"]));
  for (const auto& device : diagnosis["devices"]) text += deviceText(device);
  for (const auto& [list, label] : {std::pair{"notes", "Note"}, std::pair{"problems", "Problem"}}) {
    for (const auto& finding : diagnosis[list]) {
      text += fmt::format("\n{}: {}\n  Fix: {}\n", label, textOf(finding["what"]), textOf(finding["fix"]));
    }
  }
  return text + (diagnosis["problems"].empty() ? "\nNo problem found.\n" : "");
}

}  // namespace reprise::cli
