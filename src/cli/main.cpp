// The command line of `reprise`.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <type_traits>

#include "cli/commands.hpp"
#include "support/os/environment.hpp"
#include "support/settings.hpp"

namespace reprise::cli {
namespace {

using Arguments = std::vector<std::string>;

// Long enough for a driver to compile the fused loop.
constexpr double kBenchSeconds = 15;

// A flag sets its setting's variable, which the layer then reads in the command's process.
template <class Type>
void addSetting(CLI::App& app, const std::string& flag, const char* variable, const std::string& fallback,
                const std::string& help) {
  const auto set = [variable](const std::string& value) {
    // The command may change its working directory.
    const bool isPath = std::is_same_v<Type, Path> && !value.empty();
    os::setVariable(variable, isPath ? std::filesystem::absolute(value).string() : value);
  };
  const auto text = help + " [" + variable + (fallback.empty() ? "" : "=" + fallback) + "]";
  CLI::Option* option = nullptr;
  if (std::is_same_v<Type, bool> && fallback == "0") {
    option = app.add_flag_function("--" + flag, [set](std::int64_t count) { set(count > 0 ? "1" : "0"); }, text);
  } else {
    option = app.add_option_function<std::string>("--" + flag, set, text)->type_name("VALUE");
  }
  option->group("Settings");
}

CLI::App& addCommand(CLI::App& parent, const char* name, const char* help) {
  auto& app = *parent.add_subcommand(name, help);
#define REPRISE_SETTING(Type, field, flag, variable, fallback, help) \
  addSetting<Type>(app, flag, variable, fallback, help);
#include "support/settings.def"
#undef REPRISE_SETTING
  return app;
}

CLI::App& addCompare(CLI::App& parent, Comparison& comparison) {
  auto& app = addCommand(parent, "compare", "Time a program with and without the layer: reprise compare -- COMMAND...");
  app.add_option("--runs", comparison.rounds, "How often each side runs cold, and how often warm")
      ->check(CLI::Range(1, 100))
      ->capture_default_str();
  app.add_option_function<std::string>(
         "--file", [&comparison](const std::string& file) { comparison.files.push_back(file); },
         "Also compare this file, which the program writes; may be repeated")
      ->trigger_on_parse();
  app.add_option("--time-pattern", comparison.timePattern,
                 "Take the time from the output: a regular expression with a group around the number");
  app.add_option("--timeout", comparison.timeoutSeconds, "End a run after so many seconds")->check(CLI::PositiveNumber);
  app.add_flag("--json", comparison.asJson, "Print JSON");
  return app;
}

int misuse(const Arguments& messages) {
  for (const auto& message : messages) std::cerr << "reprise: " << message << '\n';
  return kMisuse;
}

int dispatch(Arguments arguments) {
  // What follows "--" is kept from CLI11, which would read lists and flags into it.
  const auto dashes = std::ranges::find(arguments, "--");
  Arguments tail(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());

  CLI::App app("Device-side enqueue and cheap launch loops for any OpenCL driver", "reprise");
  app.set_version_flag("--version", "reprise " REPRISE_VERSION);
  app.require_subcommand(1);
  std::optional<unsigned> device;
  std::string file;
  bool asJson = false;
  double seconds = kBenchSeconds;
  unsigned limitSeconds = 0;
  Comparison comparison;

  auto& runApp = addCommand(app, "run", "Run a program with the layer: reprise run [SETTINGS] -- COMMAND...");
  runApp.prefix_command();
  auto& compareApp = addCompare(app, comparison);
  compareApp.prefix_command();
  auto& doctorApp = addCommand(app, "doctor", "Show what each device has, test each mode, and name any problem");
  auto& benchApp = addCommand(app, "bench", "Measure the cost of a launch with the layer and without it");
  benchApp.add_option("--seconds", seconds, "How long the layer's side runs")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();
  auto& lowerApp = addCommand(app, "lower", "Print a file's generated source: reprise lower FILE [-- BUILD OPTIONS]");
  lowerApp.add_option("file", file, "OpenCL C source; 2.0 unless -cl-std says otherwise")->required();
  auto& probeApp = *app.add_subcommand("probe")->group("");
  probeApp.add_option("--seconds", seconds);
  probeApp.add_option("--limit", limitSeconds);
  for (auto* each : {&doctorApp, &benchApp, &lowerApp, &probeApp}) {
    each->add_option("--device", device, "The device's number in `reprise doctor`");
  }
  for (auto* each : {&doctorApp, &benchApp}) each->add_flag("--json", asJson, "Print JSON");
  const auto& describeApp = *app.add_subcommand("describe")->group("");
  const auto& prepareApp = *app.add_subcommand("prepare")->group("");
  const auto& compileApp = *app.add_subcommand("compile")->group("");

  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kMisuse;
  }
  if (compileApp) return compile();
  if (prepareApp) return prepare();
  if (!settings().errors.empty()) return misuse(settings().errors);
  if (lowerApp) return lower(file, tail, device.value_or(0));
  if (!runApp && !compareApp && !tail.empty()) return misuse({"unexpected " + tail.front() + " after --"});
  if (describeApp) return describe();
  if (probeApp) return probe(device, seconds, limitSeconds);
  if (doctorApp) return doctor(device, asJson);
  if (benchApp) return bench(device.value_or(0), seconds, asJson);

  const auto& chosen = runApp ? runApp : compareApp;
  auto command = chosen.remaining();
  if (!command.empty() && command.front().starts_with("-")) {
    return misuse({command.front() + " is not a setting; see `reprise " + chosen.get_name() + " --help`"});
  }
  if (!command.empty() && !tail.empty()) return misuse({"unexpected " + command.front() + " before --"});
  if (command.empty()) command = std::move(tail);
  if (command.empty()) return misuse({"no command to run: reprise " + chosen.get_name() + " -- COMMAND..."});
  if (runApp) return run(command);
  comparison.command = std::move(command);
  return compare(comparison);
}

}  // namespace
}  // namespace reprise::cli

int main(int argc, char** argv) {
  try {
    return reprise::cli::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "reprise: " << error.what() << '\n';
    return reprise::cli::kOwnFailure;
  }
}
