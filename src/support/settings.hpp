#pragma once

#include <cstdint>

namespace reprise {

using Bytes = std::uint64_t;
enum class Mode : std::uint8_t { Auto, Waves, Resident, Single };
enum class LogLevel : std::uint8_t { Off, Error, Info, Debug };

struct Settings {
#define REPRISE_SETTING(Type, field, flag, variable, fallback, help) Type field{};
#include "support/settings.def"
#undef REPRISE_SETTING
};

// Read from the environment at the first call.
const Settings& settings();

}  // namespace reprise
