// Interval arithmetic with C's integer types. Every result holds at least all the values that can occur.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "module/terms.hpp"

namespace reprise::graph {

// Both ends are included, and are held as wrapInteger() says.
struct Interval {
  std::int64_t low;
  std::int64_t high;
};

// All the values of the term's type.
constexpr Interval wholeType(const Term& type) {
  const std::int64_t largestSigned = INT64_MAX >> (64 - type.bits);
  if (type.isSigned || type.bits == 64) return {-largestSigned - 1, largestSigned};
  return {0, 2 * largestSigned + 1};
}

// A few intervals, so that values which wrap around need not cover all that lies between them. It is empty for the
// counter of a loop that never runs. It has no constructor, so that a stack of them costs nothing.
struct IntegerSet {
  static constexpr unsigned kMostPieces = 4;

  [[nodiscard]] std::span<const Interval> intervals() const { return {pieces.data(), count}; }
  [[nodiscard]] std::optional<std::int64_t> onlyValue() const {
    return count == 1 && pieces[0].low == pieces[0].high ? std::optional(pieces[0].low) : std::nullopt;
  }
  void assign(Interval interval) {
    count = 1;
    pieces[0] = interval;
  }
  void insert(Interval interval);

  unsigned count;
  std::array<Interval, kMostPieces> pieces;
};

// For a term with operands.
IntegerSet applyTerm(const Term& term, const IntegerSet* operands);

}  // namespace reprise::graph
