// An ND-range.
#pragma once

#include <array>
#include <cstdint>

namespace reprise::graph {

// Groups need not divide the items. Unused dimensions are 1.
struct Range {
  std::uint32_t dimensions = 1;
  std::array<std::uint32_t, 3> items{1, 1, 1};
  std::array<std::uint32_t, 3> group{0, 0, 0};  // All 0 if the launch names no local size.
  std::array<std::uint64_t, 3> offset{0, 0, 0};

  bool operator==(const Range&) const = default;

  // As a double, since three dimensions may overflow an integer.
  [[nodiscard]] double itemCount() const { return static_cast<double>(items[0]) * items[1] * items[2]; }
  [[nodiscard]] std::uint64_t groupSize() const { return std::uint64_t{group[0]} * group[1] * group[2]; }
  [[nodiscard]] bool isUniform() const {
    return group[0] == 0 || (items[0] % group[0] == 0 && items[1] % group[1] == 0 && items[2] % group[2] == 0);
  }
};

}  // namespace reprise::graph
