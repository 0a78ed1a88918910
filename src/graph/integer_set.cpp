#include "graph/integer_set.hpp"

#include <algorithm>
#include <bit>

namespace reprise::graph {
namespace {

using Wide = __int128;

// True values, which may lie outside any type.
struct WideInterval {
  Wide low;
  Wide high;

  [[nodiscard]] bool isSingle() const { return low == high; }
  [[nodiscard]] WideInterval negated() const { return {-high, -low}; }
};

Wide gapBetween(Interval a, Interval b) { return Wide{std::max(a.low, b.low)} - std::min(a.high, b.high); }
Interval hullOf(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

// The true values, in intervals that each have one sign.
void forEachSignedPart(const IntegerSet& set, bool isSigned, const auto& visit) {
  for (const auto [low, high] : set.intervals()) {
    const Wide bias = isSigned ? 0 : Wide{1} << 64;
    if (low < 0) visit(WideInterval{low + bias, std::min<std::int64_t>(high, -1) + bias});
    if (high >= 0) visit(WideInterval{std::max<std::int64_t>(low, 0), high});
  }
}

WideInterval trueHull(const IntegerSet& set, bool isSigned) {
  WideInterval hull{Wide{1} << 64, -(Wide{1} << 64)};
  forEachSignedPart(set, isSigned,
                    [&](WideInterval part) { hull = {std::min(hull.low, part.low), std::max(hull.high, part.high)}; });
  return hull;
}

// For an operation that is monotonic in each operand.
WideInterval fromCorners(WideInterval a, WideInterval b, const auto& operation) {
  const auto [low, high] = std::minmax({operation(a.low, b.low), operation(a.high, b.low)});
  if (b.isSingle()) return {low, high};
  const auto [otherLow, otherHigh] = std::minmax({operation(a.low, b.high), operation(a.high, b.high)});
  return {std::min(low, otherLow), std::max(high, otherHigh)};
}

// Collects one term's result.
class TermResult {
 public:
  explicit TermResult(const Term& term) : term_(term), operation_(operationOf(term)), whole_(wholeType(term)) {}

  [[nodiscard]] const IntegerSet& set() const { return set_; }

  void addWrapped(WideInterval values) {
    if (values.high - values.low >= Wide{whole_.high} - whole_.low) return addAnything();
    const std::int64_t low = wrapInteger(static_cast<std::uint64_t>(values.low), term_.bits, term_.isSigned);
    const std::int64_t high = wrapInteger(static_cast<std::uint64_t>(values.high), term_.bits, term_.isSigned);
    if (low <= high) return set_.insert({low, high});
    set_.insert({low, whole_.high});
    set_.insert({whole_.low, high});
  }

  // These depend only on the operands' bits, so it does not matter how an unsigned one is held.
  void addArithmetic(WideInterval a, WideInterval b) {
    WideInterval values{a.low + b.low, a.high + b.high};
    if (operation_ == TermOperation::Subtract) values = {a.low - b.high, a.high - b.low};
    if (operation_ >= TermOperation::Multiply) values = fromCorners(a, b, [](Wide x, Wide y) { return x * y; });
    const bool overflows = term_.isSigned && (values.low < whole_.low || values.high > whole_.high);
    if (overflows || (operation_ == TermOperation::Multiply24 && !(has24Bits(a) && has24Bits(b)))) return addAnything();
    addWrapped(values);
  }

  // Each operand has one sign.
  void addOrdered(WideInterval a, WideInterval b) {
    switch (operation_) {
      case TermOperation::Divide:
        if (b.low == 0) return addAnything();
        return addWrapped(fromCorners(a, b, [](Wide x, Wide y) { return x / y; }));
      case TermOperation::Remainder:
        return b.low == 0 ? addAnything() : addRemainder(a, b.low < 0 ? b.negated() : b);
      case TermOperation::ShiftLeft:
      case TermOperation::ShiftRight:
        return addShifted(a, b);
      case TermOperation::Minimum:
        return addWrapped({std::min(a.low, b.low), std::min(a.high, b.high)});
      case TermOperation::Maximum:
        return addWrapped({std::max(a.low, b.low), std::max(a.high, b.high)});
      case TermOperation::AtMost:
        return addWrapped({a.high <= b.low, a.low <= b.high});
      case TermOperation::Equal:
        return addWrapped({a.isSingle() && b.isSingle() && a.low == b.low, a.low <= b.high && b.low <= a.high});
      case TermOperation::And:
        return a.isSingle() ? addMasked(b, a) : addMasked(a, b);
      case TermOperation::Or:
        return addWrapped(withVaryingBits(a.low | b.low, a, b));
      case TermOperation::Xor:
        return addWrapped(withVaryingBits(a.low ^ b.low, a, b));
      default:
        return addAnything();
    }
  }

  void addCounter(WideInterval start, WideInterval limit, WideInterval step) {
    const bool down = operation_ >= TermOperation::DownTo;
    const bool inclusive = operation_ == TermOperation::UpThrough || operation_ == TermOperation::DownThrough;
    // Counting down is counting up, mirrored.
    if (down) {
      start = start.negated();
      limit = limit.negated();
    }
    const Wide last = limit.high - (inclusive ? 0 : 1);
    if (start.low > last) return;
    if (step.low < 0 || last + step.high > (down ? -Wide{term_.value} : Wide{term_.value})) return addAnything();
    const bool runsOnce = start.low + step.low > last;
    const WideInterval values{start.low, runsOnce ? std::min(start.high, last) : last};
    addWrapped(down ? values.negated() : values);
  }

 private:
  void addAnything() { set_.assign(whole_); }

  [[nodiscard]] bool has24Bits(WideInterval values) const {
    return term_.isSigned ? values.low >= -(1 << 23) && values.high < (1 << 23) : values.high < (1 << 24);
  }

  // `first` and `last` are what the ends of `values` leave.
  static void forEachResidue(WideInterval values, Wide modulus, Wide first, Wide last, const auto& visit) {
    if (values.high - values.low >= modulus) return visit(WideInterval{0, modulus - 1});
    if (first <= last) return visit(WideInterval{first, last});
    visit(WideInterval{first, modulus - 1});
    visit(WideInterval{0, last});
  }

  void addRemainder(WideInterval dividend, WideInterval divisor) {
    const bool negative = dividend.low < 0;
    const WideInterval size = negative ? dividend.negated() : dividend;
    const auto add = [&](WideInterval values) { addWrapped(negative ? values.negated() : values); };
    if (size.high < divisor.low) return add(size);
    if (!divisor.isSingle()) return add({0, std::min(size.high, divisor.high - 1)});
    forEachResidue(size, divisor.low, size.low % divisor.low, size.high % divisor.low, add);
  }

  void addShifted(WideInterval values, WideInterval count) {
    if (count.low < 0 || count.high >= term_.bits) return addAnything();
    if (operation_ == TermOperation::ShiftRight) {
      return addWrapped(fromCorners(values, count, [](Wide x, Wide y) { return x >> y; }));
    }
    addWrapped(fromCorners(values, count, [](Wide x, Wide y) { return x << y; }));
  }

  // `result`, but with any value in the low bits that are not the same throughout each operand.
  static WideInterval withVaryingBits(Wide result, WideInterval a, WideInterval b) {
    const auto varying = static_cast<std::uint64_t>((a.low ^ a.high) | (b.low ^ b.high));
    const Wide lowBits = (Wide{1} << std::bit_width(varying)) - 1;
    return {result & ~lowBits, result | lowBits};
  }

  void addMasked(WideInterval values, WideInterval mask) {
    const Wide bits = mask.low;
    const WideInterval ends{values.low & bits, values.high & bits};
    if (mask.isSingle() && bits >= 0 && (bits & (bits + 1)) == 0) {
      return forEachResidue(values, bits + 1, ends.low, ends.high, [&](WideInterval part) { addWrapped(part); });
    }
    const Wide allOnes = term_.isSigned ? -1 : (Wide{1} << term_.bits) - 1;
    const bool roundsDown = mask.isSingle() && (bits | (bits - 1)) == allOnes;
    if (roundsDown) return addWrapped(ends);
    WideInterval result = withVaryingBits(ends.low, values, mask);
    if (values.low >= 0) result.high = std::min(result.high, values.high);
    if (mask.low >= 0) result.high = std::min(result.high, mask.high);
    addWrapped(result);
  }

  const Term& term_;
  TermOperation operation_;
  Interval whole_;
  IntegerSet set_{};
};

}  // namespace

void IntegerSet::insert(Interval interval) {
  for (unsigned i = count; i-- > 0;) {
    if (gapBetween(pieces[i], interval) > 1) continue;
    interval = hullOf(pieces[i], interval);
    pieces[i] = pieces[--count];
  }
  if (count < kMostPieces) {
    pieces[count++] = interval;
    return;
  }
  // The two nearest become one.
  Interval* kept = pieces.data();
  Interval* freed = &interval;
  for (Interval& a : pieces) {
    for (Interval& b : pieces) {
      Interval& other = &a == &b ? interval : b;
      if (gapBetween(a, other) >= gapBetween(*kept, *freed)) continue;
      kept = &a;
      freed = &other;
    }
  }
  *kept = hullOf(*kept, *freed);
  *freed = interval;
}

IntegerSet applyTerm(const Term& term, const IntegerSet* operands) {
  const TermOperation operation = operationOf(term);
  TermResult result(term);
  if (operation == TermOperation::Convert) {
    for (const Interval a : operands[0].intervals()) result.addWrapped({a.low, a.high});
  } else if (operation <= TermOperation::Multiply24) {
    for (const Interval a : operands[0].intervals()) {
      for (const Interval b : operands[1].intervals()) result.addArithmetic({a.low, a.high}, {b.low, b.high});
    }
  } else if (operation < TermOperation::Either) {
    forEachSignedPart(operands[0], term.isSigned, [&](WideInterval a) {
      forEachSignedPart(operands[1], term.isSigned, [&](WideInterval b) { result.addOrdered(a, b); });
    });
  } else if (operation == TermOperation::Either) {
    IntegerSet both = operands[0];
    for (const Interval b : operands[1].intervals()) both.insert(b);
    return both;
  } else if (operands[0].count > 0 && operands[1].count > 0 && operands[2].count > 0) {
    result.addCounter(trueHull(operands[0], term.isSigned), trueHull(operands[1], term.isSigned),
                      trueHull(operands[2], true));
  }
  return result.set();
}

}  // namespace reprise::graph
