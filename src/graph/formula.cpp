#include "graph/formula.hpp"

#include <algorithm>

namespace reprise::graph {
namespace {

constexpr std::size_t kDeepestFormula = 64;

Interval exactly(std::int64_t value) { return {value, value}; }

Interval argumentValue(const Term& term, const Arguments& arguments) {
  if (parameterAt(term.value) >= arguments.list.size()) return wholeType(term);
  const Argument& argument = arguments.list[parameterAt(term.value)];
  const std::size_t first = byteAt(term.value);
  const std::size_t bytes = term.bits / 8;
  if (first + bytes > argument.size) return wholeType(term);
  std::uint64_t bits = 0;
  if (argument.kind == Argument::Kind::Value) {
    bits = argument.value >> (8 * first);
  } else if (argument.kind == Argument::Kind::Wide) {
    std::memcpy(&bits, static_cast<const std::byte*>(arguments.bytesOf(argument)) + first, bytes);
  } else {
    return wholeType(term);
  }
  return exactly(wrapInteger(bits, term.bits, term.isSigned));
}

// For what depends on the local size.
Interval groupValue(TermOperation operation, const Range& range, const Box& box, std::size_t dimension) {
  const std::int64_t items = range.items[dimension];
  const std::int64_t size = range.group[dimension];
  const std::int64_t first = box.first[dimension];
  const std::int64_t last = std::int64_t{box.end[dimension]} - 1;
  if (operation == TermOperation::IdFromGroups) return {size == 0 || items % size == 0 ? first : 0, last};
  if (operation == TermOperation::SizeFromGroups) {
    return size == 0 || items % size == 0 ? exactly(items) : Interval{1, items + size};
  }
  const bool isId = operation == TermOperation::LocalId || operation == TermOperation::GroupId;
  if (size == 0)
    return isId ? Interval{0, last} : Interval{1, operation == TermOperation::GroupCount ? items : INT32_MAX};
  switch (operation) {
    case TermOperation::LocalId:
      return first / size == last / size ? Interval{first % size, last % size} : Interval{0, size - 1};
    case TermOperation::GroupId:
      return {first / size, last / size};
    case TermOperation::LocalSize:
      return {std::min(size, items - last / size * size), std::min(size, items - first / size * size)};
    case TermOperation::GroupCount:
      return exactly((items + size - 1) / size);
    default:
      return exactly(size);
  }
}

Interval leafValue(const Term& term, const Launch& launch, const Box& box) {
  const Range& range = launch.range;
  const auto dimension = static_cast<std::size_t>(term.value);
  switch (operationOf(term)) {
    case TermOperation::Constant:
      return exactly(term.value);
    case TermOperation::Argument:
      return argumentValue(term, launch.arguments);
    case TermOperation::Any:
      return wholeType(term);
    case TermOperation::Dimensions:
      return exactly(range.dimensions);
    case TermOperation::HasUniformGroups:
      return exactly(range.isUniform() ? 1 : 0);
    case TermOperation::GlobalId: {
      if (range.offset[dimension] > kFarthestByte) return wholeType(term);
      const auto offset = static_cast<std::int64_t>(range.offset[dimension]);
      return {offset + box.first[dimension], offset + box.end[dimension] - 1};
    }
    case TermOperation::GlobalSize:
      return exactly(range.items[dimension]);
    case TermOperation::GlobalOffset:
      return exactly(static_cast<std::int64_t>(range.offset[dimension]));
    default:
      return groupValue(operationOf(term), range, box, dimension);
  }
}

// The usual case, in place: one interval in each operand, and a result that its type holds.
bool applyWithoutWrapping(const Term& term, IntegerSet* operands) {
  const TermOperation operation = operationOf(term);
  if (operation > TermOperation::Multiply || operands[0].count != 1) return false;
  const Interval a = operands[0].pieces[0];
  Interval result = a;
  if (operation != TermOperation::Convert) {
    if (operands[1].count != 1) return false;
    const Interval b = operands[1].pieces[0];
    bool fails = false;
    if (operation == TermOperation::Add) {
      fails = __builtin_add_overflow(a.low, b.low, &result.low) || __builtin_add_overflow(a.high, b.high, &result.high);
    } else if (operation == TermOperation::Subtract) {
      fails = __builtin_sub_overflow(a.low, b.high, &result.low) || __builtin_sub_overflow(a.high, b.low, &result.high);
    } else {
      fails = b.low < 0 || (a.low < 0 && b.low != b.high) || __builtin_mul_overflow(a.low, b.low, &result.low) ||
              __builtin_mul_overflow(a.high, b.high, &result.high);
    }
    if (fails) return false;
  }
  const Interval whole = wholeType(term);
  if (result.low < whole.low || result.high > whole.high) return false;
  operands[0].pieces[0] = result;
  return true;
}

}  // namespace

void evaluate(const Formula& formula, const Launch& launch, const Box& box, IntegerSet& values) {
  values.assign({INT64_MIN, INT64_MAX});
  std::array<IntegerSet, kDeepestFormula> stack;
  std::size_t depth = 0;
  for (const Term& term : formula) {
    const unsigned operands = operandCount(operationOf(term));
    if (operands > depth || depth == stack.size()) return;
    depth -= operands;
    IntegerSet& top = stack[depth++];
    if (operands == 0) {
      top.assign(leafValue(term, launch, box));
    } else if (!applyWithoutWrapping(term, &top)) {
      top = applyTerm(term, &top);
    }
  }
  if (depth != 1) return;
  values.count = stack[0].count;
  for (unsigned i = 0; i < values.count; ++i) values.pieces[i] = {stack[0].pieces[i].low, stack[0].pieces[i].high};
}

}  // namespace reprise::graph
