#include "support/settings.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <limits>
#include <span>
#include <stdexcept>

#include "support/os/environment.hpp"
#include "support/text.hpp"

namespace reprise {
namespace {

constexpr std::string_view kPrefix = "REPRISE_";
constexpr std::string_view kUnits = "KMGT";
constexpr unsigned kUnitBits = 10;
constexpr std::array<std::string_view, 4> kModes{"auto", "waves", "resident", "single"};
constexpr std::array<std::string_view, 7> kFuses{"0", "1", "off", "on", "false", "true", "always"};
constexpr std::array<std::string_view, 6> kBackends{"auto", "interpreter", "compiled", "live", "merged", "overlapped"};
constexpr std::array<std::string_view, 2> kStrictnesses{"exact", "relaxed"};
constexpr std::array<std::string_view, 3> kTransfers{"auto", "staged", "direct"};
constexpr std::array<std::string_view, 4> kLogLevels{"off", "error", "info", "debug"};
constexpr std::array kVariables{
#define REPRISE_SETTING(Type, field, flag, variable, fallback, help) std::string_view(variable),
#include "support/settings.def"
#undef REPRISE_SETTING
};

// Each parse() throws std::invalid_argument with what it expected.

std::size_t choose(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) throw std::invalid_argument("one of " + join(names, ", "));
  return static_cast<std::size_t>(found - names.begin());
}

void parse(std::string_view text, Mode& value) { value = static_cast<Mode>(choose(text, kModes)); }
void parse(std::string_view text, Backend& value) { value = static_cast<Backend>(choose(text, kBackends)); }
void parse(std::string_view text, Strictness& value) { value = static_cast<Strictness>(choose(text, kStrictnesses)); }
void parse(std::string_view text, Transfers& value) { value = static_cast<Transfers>(choose(text, kTransfers)); }
void parse(std::string_view text, LogLevel& value) { value = static_cast<LogLevel>(choose(text, kLogLevels)); }
void parse(std::string_view text, Path& value) { value = text; }

void parse(std::string_view text, bool& value) {
  constexpr std::array<std::string_view, 6> kNames{"0", "1", "off", "on", "false", "true"};
  value = choose(text, kNames) % 2 == 1;
}

void parse(std::string_view text, Fuse& value) {
  const auto index = choose(text, kFuses);
  value = text == "always" ? Fuse::Always : static_cast<Fuse>(index % 2);
}

template <class Number>
bool parseDigits(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

void parse(std::string_view text, Count& value) {
  Count number = 0;
  if (!parseDigits(text, number) || number == 0) throw std::invalid_argument("a whole number from 1 to 4294967295");
  value = number;
}

void parse(std::string_view text, Bytes& value) {
  const auto unit = kUnits.find(static_cast<char>(std::toupper(static_cast<unsigned char>(text.back()))));
  const std::size_t shift = unit == std::string_view::npos ? 0 : kUnitBits * (unit + 1);
  if (shift != 0) text.remove_suffix(1);
  Bytes number = 0;
  if (!parseDigits(text, number) || number > std::numeric_limits<Bytes>::max() >> shift) {
    throw std::invalid_argument("a whole number of bytes, with K, M, G or T after it or not, such as 64M");
  }
  value = number << shift;
}

template <class Value>
void read(const std::map<std::string, std::string>& environment, const std::string& variable, std::string_view fallback,
          Value& value, std::vector<std::string>& errors) {
  if (!fallback.empty()) parse(fallback, value);
  const auto found = environment.find(variable);
  if (found == environment.end() || found->second.empty()) return;
  try {
    parse(found->second, value);
  } catch (const std::invalid_argument& expected) {
    errors.push_back(variable + " is \"" + found->second + "\", but must be " + expected.what());
  }
}

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t editDistance(std::string_view from, std::string_view to) {
  std::vector distance(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t i = 0; i <= from.size(); ++i) {
    for (std::size_t j = 0; j <= to.size(); ++j) {
      std::size_t best = i + j;
      if (i > 0 && j > 0) {
        const std::size_t replace = distance[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
        best = std::min({distance[i - 1][j] + 1, distance[i][j - 1] + 1, replace});
      }
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        best = std::min(best, distance[i - 2][j - 2] + 1);
      }
      distance[i][j] = best;
    }
  }
  return distance[from.size()][to.size()];
}

// The setting that `variable` was probably meant to be, or nothing.
std::string_view resembledVariable(std::string variable) {
  std::ranges::transform(variable, variable.begin(), [](unsigned char letter) { return std::toupper(letter); });
  const auto name = std::string_view(variable).substr(kPrefix.size());
  std::string_view extended;
  for (const auto known : kVariables) {
    const auto knownName = known.substr(kPrefix.size());
    if (editDistance(name, knownName) <= knownName.size() / 3) return known;
    if (extended.empty() && (name.starts_with(knownName) || (name.size() >= 3 && knownName.starts_with(name)))) {
      extended = known;
    }
  }
  return extended;
}

}  // namespace

Settings parseSettings(const std::map<std::string, std::string>& environment) {
  Settings result;
#define REPRISE_SETTING(Type, field, flag, variable, fallback, help) \
  read(environment, variable, fallback, result.field, result.errors);
#include "support/settings.def"
#undef REPRISE_SETTING
  result.report |= !result.reportFile.empty();

  for (const auto& [variable, value] : environment) {
    if (!variable.starts_with(kPrefix) || std::ranges::count(kVariables, variable) != 0) continue;
    const auto meant = resembledVariable(variable);
    if (meant.empty()) {
      result.strangers.push_back(variable);
    } else {
      result.errors.push_back(variable + " is not a setting; did you mean " + std::string(meant) + "?");
    }
  }
  return result;
}

const Settings& settings() {
  static const auto* const kSettings = new Settings(parseSettings(os::environment()));
  return *kSettings;
}

std::string formatBytes(Bytes bytes) {
  std::string unit;
  for (const char next : kUnits) {
    if (bytes == 0 || bytes % (1U << kUnitBits) != 0) break;
    bytes >>= kUnitBits;
    unit = next;
  }
  return std::to_string(bytes) + unit;
}

std::string_view modeName(Mode mode) { return kModes.at(static_cast<std::size_t>(mode)); }

}  // namespace reprise
