// Phrases that the parts of the report share.
#pragma once

#include "support/report/report.hpp"

namespace reprise::observe {

// Such as "1.2 s" or "30 us", without the sign.
std::string timeText(double seconds);
std::string launchesText(std::uint64_t launches);
// Only nothing is 0%, and only all is 100%.
std::string percentText(double part, double whole);
// Such as "saved about 3 ms" or "lost about 40 us".
std::string savingText(double seconds);
// The first few names.
std::string kernelsText(const std::vector<std::string>& kernels);
std::string causeText(const Obstacle& cause);
std::string_view useText(Use use);

}  // namespace reprise::observe
