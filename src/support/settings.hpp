#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace reprise {

using Bytes = std::uint64_t;  // Such as 4096, 64K, 16M or 2G.
using Count = std::uint32_t;  // 1 or more.
using Path = std::string;
enum class Mode : std::uint8_t { Auto, Waves, Resident, Single };
enum class Fuse : std::uint8_t { Off, IfFaster, Always };
enum class Backend : std::uint8_t { Auto, Interpreter, Compiled, Live, Merged, Overlapped };
enum class Strictness : std::uint8_t { Exact, Relaxed };
enum class Transfers : std::uint8_t { Auto, Staged, Direct };
enum class LogLevel : std::uint8_t { Off, Error, Info, Debug };

struct Settings {
#define REPRISE_SETTING(Type, field, flag, variable, fallback, help) Type field{};
#include "support/settings.def"
#undef REPRISE_SETTING

  // One message for each bad value and each misspelt name. Such a setting keeps its default.
  std::vector<std::string> errors;
  // Variables that start with REPRISE_ and resemble no setting.
  std::vector<std::string> strangers;
};

Settings parseSettings(const std::map<std::string, std::string>& environment);

// Read from the environment at the first call.
const Settings& settings();

// As a user would write it: "64M", or "1000" where no unit divides it.
std::string formatBytes(Bytes bytes);
std::string_view modeName(Mode mode);

}  // namespace reprise
