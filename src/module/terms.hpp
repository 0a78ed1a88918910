// The operations of a Formula. The compiler writes them, and graph/formula.hpp evaluates them.
#pragma once

#include <cstdint>

#include "module/accesses.hpp"

namespace reprise {

// Operands have their operation's type, unless a comment says otherwise.
enum class TermOperation : std::uint8_t {
  // No operands.
  Constant,  // `value`.
  Argument,  // `value` is an argumentPlace().
  Any,       // Any value of the type.
  Dimensions,
  HasUniformGroups,
  // No operands, and `value` is the dimension.
  GlobalId,
  LocalId,
  GroupId,
  GlobalSize,
  LocalSize,
  EnqueuedLocalSize,
  GroupCount,
  GlobalOffset,
  // These two are known even if the launch names no local size.
  IdFromGroups,    // GroupId * LocalSize + LocalId.
  SizeFromGroups,  // GroupCount * LocalSize.

  // One operand, of any type.
  Convert,

  // Two operands. Where one of the first three overflows a signed type, the result may be anything.
  Add,
  Subtract,
  Multiply,
  Multiply24,
  Divide,
  Remainder,
  And,
  Or,
  Xor,
  ShiftLeft,  // By less than the type's width.
  ShiftRight,
  Minimum,
  Maximum,
  AtMost,  // 1 or 0.
  Equal,
  Either,

  // A loop's counter, from its start, its limit and the size of its step, which is a signed 64-bit integer. The type is
  // that of the comparison. `value` is the last one that the counter's own type holds in that direction.
  UpTo,
  UpThrough,
  DownTo,
  DownThrough,
};

constexpr bool operator==(const Term& a, const Term& b) {
  return a.operation == b.operation && a.value == b.value && a.bits == b.bits && a.isSigned == b.isSigned;
}

constexpr TermOperation operationOf(const Term& term) { return static_cast<TermOperation>(term.operation); }

constexpr unsigned operandCount(TermOperation operation) {
  if (operation <= TermOperation::Convert) return operation == TermOperation::Convert ? 1 : 0;
  return operation < TermOperation::UpTo ? 2 : 3;
}

// A parameter's number, and a byte offset into its value.
constexpr std::int64_t argumentPlace(std::uint32_t parameter) { return std::int64_t{parameter} << 32; }
constexpr std::uint32_t parameterAt(std::int64_t place) { return static_cast<std::uint32_t>(place >> 32); }
constexpr std::uint32_t byteAt(std::int64_t place) { return static_cast<std::uint32_t>(place); }

// The value that a type makes of these bits. An unsigned 64-bit integer is held as the signed one with the same bits.
constexpr std::int64_t wrapInteger(std::uint64_t value, unsigned bits, bool isSigned) {
  const unsigned unused = 64 - bits;
  return isSigned ? static_cast<std::int64_t>(value << unused) >> unused
                  : static_cast<std::int64_t>(value << unused >> unused);
}

}  // namespace reprise
