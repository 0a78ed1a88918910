#include "cli/compare/comparison_text.hpp"

#include <fmt/core.h>

namespace reprise::cli {
namespace {

constexpr std::string_view kTimeRow = "{:<18}{:>10}{:>10}{:>10}   {}\n";

std::string timeRow(const char* name, const Json& times) {
  if (times.is_null()) return fmt::format(kTimeRow, name, "-", "-", "-", "a run failed");
  const double ratio = times["ratio"];
  const char* meaning = ratio > 1 ? "faster" : "slower";
  const auto figure = [&](const char* side) { return fmt::format("{:.4g}", times[side]["median"].get<double>()); };
  return fmt::format(kTimeRow, name, figure("bare"), figure("reprise"), fmt::format("{:.2f}x", ratio),
                     fmt::format("{:.2f} to {:.2f}: {}", times["low"].get<double>(), times["high"].get<double>(),
                                 times["withinNoise"].get<bool>() ? "within the noise" : meaning));
}

std::string agreementRow(const std::string& name, const Json& agreement) {
  static const std::map<std::string, std::string> wordings{{"same", "the same in all runs"},
                                                           {"varies", "the bare runs already differ from each other"},
                                                           {"differs", "DIFFERS under the layer"},
                                                           {"missing", "MISSING"}};
  const std::string detail = agreement["detail"];
  return fmt::format("{:<17} {}{}{}\n", name, wordings.at(agreement["verdict"]), detail.empty() ? "" : ": ", detail);
}

}  // namespace

std::string comparisonText(const Json& result) {
  auto text = fmt::format(kTimeRow, result["clock"] == "wall" ? "Seconds" : "The program's time", "bare", "Reprise",
                          "speed-up", "spread");
  text += timeRow("Cold", result["cold"]) + timeRow("Warm", result["warm"]) + "\n";
  text += agreementRow("Exit", result["exit"]) + agreementRow("Standard output", result["output"]);
  for (const auto& [name, agreement] : result["files"].items()) text += agreementRow(name, agreement);
  if (!result["messages"].empty()) text += "\nThe layer said:\n";
  for (const auto& message : result["messages"]) text += "  " + message.get<std::string>() + "\n";
  return text;
}

}  // namespace reprise::cli
