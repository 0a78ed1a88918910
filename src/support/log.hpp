// Messages on standard error, one line each, as REPRISE_LOG allows.
#pragma once

#include <string_view>

#include "support/settings.hpp"

namespace reprise {

inline bool logs(LogLevel level) { return settings().log >= level; }
void log(LogLevel level, std::string_view message);

}  // namespace reprise
