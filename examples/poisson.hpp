// The system that conjugate_gradients.cl solves, and the host's check of a solution. This is C++17, for nvcc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace example {

struct Poisson {
  static constexpr std::uint32_t kGroup = 256;
  static constexpr std::uint32_t kMostIterations = 100000;

  // `side` is a multiple of 32, so that the unknowns fill whole groups.
  explicit Poisson(std::uint32_t gridSide) : side(gridSide), b(std::size_t{side} * side) {
    std::mt19937 random(side);
    for (float& value : b) value = static_cast<float>(random() % 2001) / 1000 - 1;
    bb = static_cast<float>(std::inner_product(b.begin(), b.end(), b.begin(), 0.0));
  }

  [[nodiscard]] std::size_t items() const { return b.size() / 4; }
  [[nodiscard]] std::size_t groups() const { return items() / kGroup; }
  // A residual of 1e-5, relative to b.
  [[nodiscard]] float tolerableRr() const { return bb * 1e-10F; }

  // The true residual drifts from the solver's own in single precision, so it may be a hundred times larger.
  [[nodiscard]] bool isSolvedBy(const std::vector<float>& x) const {
    double rr = 0;
    for (std::size_t i = 0; i < b.size(); ++i) {
      const std::size_t column = i % side;
      const double product = 4.0 * x[i] - (column > 0 ? x[i - 1] : 0) - (column + 1 < side ? x[i + 1] : 0) -
                             (i >= side ? x[i - side] : 0) - (i + side < b.size() ? x[i + side] : 0);
      rr += (b[i] - product) * (b[i] - product);
    }
    return rr <= 1e4 * tolerableRr();
  }

  std::uint32_t side;
  std::vector<float> b;
  float bb = 0;
};

}  // namespace example
