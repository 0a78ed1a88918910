// Rank statistics, which assume nothing about how times are distributed and shrug off an outlier.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace reprise::cli {

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

struct SpeedUp {
  double ratio = 0;
  // A 95% confidence interval. With too few runs for one, the whole range.
  double low = 0;
  double high = 0;
  bool withinNoise = true;
};

// The Hodges-Lehmann estimate, with the interval of the Mann-Whitney test. Both sides have times above 0.
inline SpeedUp estimateSpeedUp(const std::vector<double>& bare, const std::vector<double>& layered) {
  std::vector<double> ratios;
  for (const double without : bare) {
    for (const double with : layered) ratios.push_back(without / with);
  }
  std::ranges::sort(ratios);
  constexpr double kNormalQuantile = 1.96;
  const auto pairs = static_cast<double>(ratios.size());
  const double deviation = std::sqrt(pairs * static_cast<double>(bare.size() + layered.size() + 1) / 12);
  const auto rank = static_cast<std::size_t>(std::max(0.0, (pairs / 2) - (kNormalQuantile * deviation)));
  const std::size_t dropped = rank == 0 ? 0 : rank - 1;
  const double low = ratios[dropped];
  const double high = ratios[ratios.size() - 1 - dropped];
  return {median(ratios), low, high, rank == 0 || (low <= 1 && high >= 1)};
}

}  // namespace reprise::cli
