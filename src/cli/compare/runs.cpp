#include "cli/compare/runs.hpp"

#include <sys/stat.h>

#include <cstdlib>

#include "driver/cache_variables.hpp"
#include "support/hash.hpp"
#include "support/installation.hpp"
#include "support/layer_list.hpp"
#include "support/os/files.hpp"

namespace reprise::cli {
namespace {

namespace fs = std::filesystem;

// A short program gets no further than one compilation in a run, and a loop can need several in a row.
constexpr unsigned kWarmUps = 3;

fs::path makeScratchFolder() {
  std::string name = fs::absolute(fs::temp_directory_path() / "reprise-compare-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name + "; set TMPDIR");
  return name;
}

// Unlike the time of modification, a program cannot set this one back.
std::pair<time_t, long> changeTime(const std::string& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return {status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

void removeLayer(std::map<std::string, std::string>& environment) {
  const auto layers = otherLayers();
  environment.erase("OPENCL_LAYERS");
  if (!layers.empty()) environment["OPENCL_LAYERS"] = join(layers, ":");
}

}  // namespace

std::vector<Turn> schedule(unsigned rounds) {
  std::vector<Turn> turns;
  const auto addRounds = [&](Phase phase) {
    // The sides go first in turn, so that a machine which warms up or slows down favours neither.
    for (unsigned round = 0; round < rounds; ++round) {
      turns.push_back({phase, round % 2 == 0 ? Side::Driver : Side::Layer});
      turns.push_back({phase, round % 2 == 0 ? Side::Layer : Side::Driver});
    }
  };
  addRounds(Phase::Cold);
  turns.insert(turns.end(), kWarmUps, {Phase::WarmUp, Side::Layer});
  addRounds(Phase::Warm);
  return turns;
}

Runner::Runner(const Comparison& comparison)
    : comparison_(comparison), supervisor_(comparison.timeoutSeconds), scratch_(makeScratchFolder()) {}

Runner::~Runner() {
  std::error_code ignored;
  fs::remove_all(scratch_, ignored);
}

Run Runner::take(Turn turn) {
  const auto stem = scratch_ / std::to_string(taken_++);
  Launch launch{comparison_.command, prepareEnvironment(turn), stem.string() + ".out", stem.string() + ".err"};
  if (turn.side == Side::Layer) launch.command.insert(launch.command.begin(), {commandPath(), "run", "--"});

  std::vector<std::pair<time_t, long>> before(comparison_.files.size());
  std::ranges::transform(comparison_.files, before.begin(), changeTime);
  Run run{turn, supervisor_.run(launch), launch.output, launch.errors, {}};
  for (std::size_t i = 0; i < before.size(); ++i) {
    // What an earlier run left must not pass for this one's.
    const auto& file = comparison_.files[i];
    const auto bytes = fs::is_regular_file(file) && changeTime(file) != before[i] ? os::readFile(file) : std::nullopt;
    run.files.push_back(bytes ? digest({*bytes}).hex() : "");
  }
  return run;
}

// Each side has caches of its own, so neither compiles for the other, and the user's stay as they are.
std::map<std::string, std::string> Runner::prepareEnvironment(Turn turn) const {
  const auto caches = scratch_ / (turn.side == Side::Layer ? "layer" : "bare");
  if (turn.phase == Phase::Cold) fs::remove_all(caches);
  auto environment = os::environment();
  const auto redirect = [&](const char* variable) {
    os::makePrivateFolder(caches / variable);
    environment[variable] = caches / variable;
  };
  std::ranges::for_each(driver::kCacheVariables, redirect);
  redirect("REPRISE_CACHE");
  if (turn.side == Side::Driver) removeLayer(environment);
  return environment;
}

}  // namespace reprise::cli
