#include "compiler/accesses/symbols.hpp"

#include <algorithm>

namespace reprise::compiler {
namespace {

constexpr std::size_t kMostTermsInSymbol = 96;

// An index that may be any 32-bit integer is as good as anywhere.
bool isUnbounded(const Symbol* symbol) { return symbol->operation == TermOperation::Any && symbol->type.bits >= 32; }

// Without the conversions that keep the low `bits` of an id or a size.
const Symbol* lowBitsOf(const Symbol* symbol, unsigned bits) {
  const Symbol* inner = symbol;
  unsigned narrowest = 64;
  for (; inner->operation == TermOperation::Convert; inner = inner->operands[0]) {
    narrowest = std::min<unsigned>(narrowest, inner->type.bits);
  }
  const bool isSmall = inner->operation == TermOperation::LocalId || inner->operation == TermOperation::LocalSize;
  return inner->type.bits >= bits && narrowest >= (isSmall ? std::min(bits, 32U) : bits) ? inner : symbol;
}

// The dimension, if the two are `groups` and the local size in either order.
std::optional<std::int64_t> timesLocalSize(TermOperation groups, const Symbol* a, const Symbol* b, unsigned bits) {
  a = lowBitsOf(a, bits);
  b = lowBitsOf(b, bits);
  if (b->operation == groups) std::swap(a, b);
  return a->operation == groups && b->is(TermOperation::LocalSize, a->value) ? std::optional(a->value) : std::nullopt;
}

std::optional<std::uint64_t> foldConstants(TermOperation operation, std::uint64_t a, std::uint64_t b) {
  switch (operation) {
    case TermOperation::Add:
      return a + b;
    case TermOperation::Subtract:
      return a - b;
    case TermOperation::Multiply:
      return a * b;
    case TermOperation::And:
      return a & b;
    case TermOperation::ShiftLeft:
      return a << (b % 64);
    default:
      return std::nullopt;
  }
}

}  // namespace

void appendTerms(const Symbol* symbol, Formula& formula) {
  for (const Symbol* operand : symbol->operands) appendTerms(operand, formula);
  // A formula holds both 64-bit types alike, and a narrower value as itself.
  if (symbol->operation == TermOperation::Convert && symbol->type.bits == 64) return;
  formula.push_back(
      {static_cast<std::uint8_t>(symbol->operation), symbol->type.bits, symbol->type.isSigned, symbol->value});
}

Formula formulaOf(const Symbol* symbol) {
  Formula formula;
  appendTerms(symbol, formula);
  return formula;
}

const Symbol* Symbols::make(TermOperation operation, IntegerType type, std::int64_t value,
                            std::vector<const Symbol*> operands) {
  const bool isChoice = operation == TermOperation::Any || operation >= TermOperation::Either;
  const bool isId = operation == TermOperation::GlobalId || operation == TermOperation::LocalId ||
                    operation == TermOperation::GroupId || operation == TermOperation::IdFromGroups;
  Symbol symbol{operation, type, value, std::move(operands), 1, !isChoice && !isId};
  for (const Symbol* operand : symbol.operands) {
    symbol.terms += operand->terms;
    symbol.isUniform &= operand->isUniform;
  }
  const bool keepsUnbounded = operation <= TermOperation::Multiply || operation == TermOperation::Either;
  if (symbol.terms > kMostTermsInSymbol || (keepsUnbounded && std::ranges::any_of(symbol.operands, isUnbounded))) {
    return any(type);
  }
  // Two choices among the same values need not fall alike.
  if (isChoice) return &symbols_.emplace_back(std::move(symbol));
  const Symbol*& shared = shared_[{operation, type.bits, type.isSigned, value, symbol.operands}];
  if (shared == nullptr) shared = &symbols_.emplace_back(std::move(symbol));
  return shared;
}

const Symbol* Symbols::constant(std::int64_t value, IntegerType type) {
  return make(TermOperation::Constant, type, wrapInteger(value, type.bits, type.isSigned), {});
}

const Symbol* Symbols::convert(const Symbol* symbol, IntegerType type) {
  if (symbol->type == type) return symbol;
  return symbol->constant() ? constant(symbol->value, type) : make(TermOperation::Convert, type, 0, {symbol});
}

const Symbol* Symbols::combineGroups(TermOperation operation, const Symbol* left, const Symbol* right) {
  const IntegerType type = left->type;
  if (operation == TermOperation::Multiply) {
    const auto dimension = timesLocalSize(TermOperation::GroupCount, left, right, type.bits);
    return dimension ? convert(leaf(TermOperation::SizeFromGroups, *dimension), type) : nullptr;
  }
  if (operation != TermOperation::Add) return nullptr;
  const Symbol* product = lowBitsOf(left, type.bits);
  const Symbol* id = lowBitsOf(right, type.bits);
  if (product->operation == TermOperation::LocalId) std::swap(product, id);
  if (id->operation == TermOperation::LocalId && product->operation == TermOperation::Multiply &&
      timesLocalSize(TermOperation::GroupId, product->operands[0], product->operands[1], type.bits) == id->value) {
    return convert(leaf(TermOperation::IdFromGroups, id->value), type);
  }
  // As in `start + group * size + id`.
  const Symbol* rest = left->operation == operation ? combineGroups(operation, left->operands[1], right) : nullptr;
  return rest != nullptr ? binary(operation, left->operands[0], rest) : nullptr;
}

const Symbol* Symbols::binary(TermOperation operation, const Symbol* left, const Symbol* right) {
  const IntegerType type = left->type;
  right = convert(right, type);
  if (left->constant() && right->constant()) {
    if (const auto folded = foldConstants(operation, left->value, right->value)) return constant(*folded, type);
  }
  if (operation == TermOperation::Add || operation == TermOperation::Multiply) {
    const std::int64_t neutral = operation == TermOperation::Add ? 0 : 1;
    if (left->constant() == neutral) return right;
    if (right->constant() == neutral) return left;
  }
  if (operation == TermOperation::Either && left == right) return left;
  if (const Symbol* combined = combineGroups(operation, left, right)) return combined;
  return make(operation, type, 0, {left, right});
}

}  // namespace reprise::compiler
