// Integers as the compiler knows them: the graph from which formulas are written.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "module/terms.hpp"

namespace reprise::compiler {

struct IntegerType {
  std::uint8_t bits = 64;
  bool isSigned = false;

  bool operator==(const IntegerType&) const = default;
  // At most INT64_MAX.
  [[nodiscard]] std::int64_t largest() const { return INT64_MAX >> (bits == 64 ? 0 : 64 - bits - (isSigned ? 0 : 1)); }
  [[nodiscard]] std::int64_t smallest() const { return isSigned ? -largest() - 1 : 0; }
};

// Of sizes, ids and byte offsets.
constexpr IntegerType kSizeType{64, false};

// Where a work-item has the same symbol twice, it has the same value twice.
struct Symbol {
  TermOperation operation = TermOperation::Any;
  IntegerType type;
  std::int64_t value = 0;
  std::vector<const Symbol*> operands;
  std::size_t terms = 1;
  bool isUniform = false;  // The launch alone decides it.

  [[nodiscard]] bool is(TermOperation leaf, std::int64_t leafValue) const {
    return operation == leaf && value == leafValue;
  }
  [[nodiscard]] std::optional<std::int64_t> constant() const {
    return operation == TermOperation::Constant ? std::optional(value) : std::nullopt;
  }
};

void appendTerms(const Symbol* symbol, Formula& formula);
Formula formulaOf(const Symbol* symbol);

// Makes and owns symbols. One whose formula would be too long becomes any value.
class Symbols {
 public:
  const Symbol* constant(std::int64_t value, IntegerType type = kSizeType);
  const Symbol* any(IntegerType type = kSizeType) { return make(TermOperation::Any, type, 0, {}); }
  const Symbol* leaf(TermOperation operation, std::int64_t value = 0, IntegerType type = kSizeType) {
    return make(operation, type, value, {});
  }
  const Symbol* convert(const Symbol* symbol, IntegerType type);
  // `right` is converted to the type of `left`.
  const Symbol* binary(TermOperation operation, const Symbol* left, const Symbol* right);
  const Symbol* make(TermOperation operation, IntegerType type, std::int64_t value,
                     std::vector<const Symbol*> operands);

 private:
  // Null unless the operation makes a global id or size of those of groups.
  const Symbol* combineGroups(TermOperation operation, const Symbol* left, const Symbol* right);

  std::deque<Symbol> symbols_;
  std::map<std::tuple<TermOperation, int, bool, std::int64_t, std::vector<const Symbol*>>, const Symbol*> shared_;
};

}  // namespace reprise::compiler
