#include "compiler/accesses/operands.hpp"

#include <llvm/ADT/SetVector.h>

namespace reprise::compiler {
namespace {

constexpr std::int64_t kLargestElement = 16;

using Conditions = llvm::SetVector<const Symbol*>;

// Offsets as functions of the index.
class LinearOffsets {
 public:
  LinearOffsets(const Coverage& coverage, Symbols& symbols) : coverage_(coverage), symbols_(symbols) {
    const Symbol* one = symbols.constant(1);
    last_ = symbols.binary(TermOperation::Subtract, symbols.binary(TermOperation::Maximum, coverage.count, one), one);
  }

  // By how much it grows from one index to the next, if that is a small constant under the conditions that are added.
  std::optional<std::int64_t> slope(const Symbol* symbol, Conditions& conditions) {
    if (coverage_.isIndex(symbol)) return 1;
    if (symbol->isUniform) return 0;
    const std::optional<std::int64_t> result = slopeOfOperation(symbol, conditions);
    return result && std::abs(*result) <= kLargestElement ? result : std::nullopt;
  }

  const Symbol* atFirst(const Symbol* symbol) { return at(symbol, symbols_.constant(0)); }

 private:
  std::optional<std::int64_t> slopeOfOperation(const Symbol* symbol, Conditions& conditions) {
    if (symbol->operands.empty() || symbol->operation >= TermOperation::Either) return std::nullopt;
    const Symbol* left = symbol->operands.front();
    const Symbol* right = symbol->operands.back();
    if (symbol->operation == TermOperation::Multiply && left->constant()) std::swap(left, right);
    const std::optional<std::int64_t> first = slope(left, conditions);
    if (!first) return std::nullopt;
    if (symbol->operation == TermOperation::Convert) {
      if (left->type.bits < symbol->type.bits) conditions.insert(doesNotWrap(left, *first));
      return first;
    }
    if (symbol->operation == TermOperation::Add || symbol->operation == TermOperation::Subtract) {
      const std::optional<std::int64_t> second = slope(right, conditions);
      if (!second) return std::nullopt;
      return symbol->operation == TermOperation::Add ? *first + *second : *first - *second;
    }
    const std::int64_t factor = right->constant().value_or(INT64_MAX);
    if (symbol->operation != TermOperation::Multiply || factor < 0 || factor > kLargestElement) return std::nullopt;
    return *first * factor;
  }

  // A narrow integer that has wrapped around cannot have grown by as much as it should.
  const Symbol* doesNotWrap(const Symbol* symbol, std::int64_t slope) {
    const Symbol* growth =
        symbols_.binary(TermOperation::Subtract, symbols_.convert(at(symbol, last_), kSizeType), atFirst(symbol));
    return symbols_.binary(TermOperation::Equal, growth,
                           symbols_.binary(TermOperation::Multiply, last_, symbols_.constant(slope)));
  }

  const Symbol* at(const Symbol* symbol, const Symbol* index) {
    if (coverage_.isIndex(symbol)) return symbols_.convert(index, symbol->type);
    if (symbol->isUniform) return symbol;
    const Symbol* left = at(symbol->operands[0], index);
    if (symbol->operation == TermOperation::Convert) return symbols_.convert(left, symbol->type);
    return symbols_.binary(symbol->operation, left, at(symbol->operands[1], index));
  }

  const Coverage& coverage_;
  Symbols& symbols_;
  const Symbol* last_;
};

bool canBeElement(const clang::ASTContext& context, clang::QualType type) {
  if (!(type->isArithmeticType() || type->isVectorType() || type->isRecordType()) || type->isIncompleteType())
    return false;
  const clang::CharUnits size = context.getTypeSizeInChars(type);
  return !type->isBooleanType() && size.getQuantity() <= kLargestElement && context.getTypeAlignInChars(type) == size;
}

class OperandFinder {
 public:
  OperandFinder(const Program& program, const Trace& trace, const Coverage& coverage, Symbols& symbols)
      : context_(program.context()), trace_(trace), coverage_(coverage), offsets_(coverage, symbols) {
    conditions_.insert(coverage.conditions.begin(), coverage.conditions.end());
  }

  Operands run(const Entry& entry, Symbols& symbols) {
    std::map<std::uint32_t, std::vector<const TracedAccess*>> byParameter;
    for (const TracedAccess& access : trace_.accesses) {
      for (const std::uint32_t parameter : access.parameters) byParameter[parameter].push_back(&access);
    }
    bool writesAny = false;
    for (const auto& [parameter, accesses] : byParameter) {
      const bool writes = llvm::any_of(accesses, [](const TracedAccess* access) { return access->writer != nullptr; });
      const char* obstacle = add(parameter, accesses);
      if (obstacle != nullptr && writes) return refusal("it writes " + entry.parameters[parameter].name + obstacle);
      writesAny |= writes;
    }
    if (!writesAny) return refusal("it writes nothing");

    if (entry.usesGroups) conditions_.insert(symbols.leaf(TermOperation::HasUniformGroups));
    Formula& condition = operands_.description.condition;
    for (const Symbol* part : conditions_) {
      appendTerms(part, condition);
      if (part != conditions_.front())
        condition.push_back({static_cast<std::uint8_t>(TermOperation::Multiply), 64, false, 0});
    }
    operands_.description.count = formulaOf(coverage_.count);
    operands_.description.readsAfterWriting = readsAfterWriting();
    return std::move(operands_);
  }

 private:
  static Operands refusal(std::string reason) {
    Operands none;
    none.whyNone = std::move(reason);
    return none;
  }

  // Makes the parameter an operand, or says why it is none.
  const char* add(std::uint32_t parameter, const std::vector<const TracedAccess*>& accesses) {
    const clang::QualType type = accesses.front()->elementType;
    ElementWise::Operand operand{parameter, 0, false, false, {}};
    Conditions conditions;
    const Symbol* start = nullptr;
    if (trace_.inspected.contains(parameter)) return ", and looks at its address";
    for (const TracedAccess* access : accesses) {
      if (access->element == nullptr) return ", and a function touches it through a pointer";
      if (!canBeElement(context_, type) || !context_.hasSameUnqualifiedType(type, access->elementType)) {
        return ", whose elements are not one aligned type of up to 16 bytes";
      }
      operand.bytes = context_.getTypeSizeInChars(type).getQuantity();
      if (access->parameters.size() != 1 || access->element->HasSideEffects(context_) ||
          offsets_.slope(access->elementOffset, conditions) != operand.bytes ||
          (start != nullptr && start != offsets_.atFirst(access->elementOffset))) {
        return ", and touches more of it than its own element";
      }
      start = offsets_.atFirst(access->elementOffset);
      operand.reads |= access->reads || access->isPartOfElement;
      operand.writes |= access->writer != nullptr;
    }
    operand.start = formulaOf(start);
    conditions_.set_union(conditions);
    for (const TracedAccess* access : accesses) {
      operands_.elements[access->element] = operands_.types.size();
      if (access->writer != nullptr) operands_.writers[access->writer] = operands_.types.size();
    }
    operands_.types.push_back(type);
    operands_.description.operands.push_back(std::move(operand));
    return nullptr;
  }

  [[nodiscard]] bool readsAfterWriting() const {
    llvm::SmallSetVector<std::uint32_t, 4> written;
    // A write in an inner loop may precede any read.
    for (const TracedAccess& access : trace_.accesses) {
      const bool repeats = access.loopDepth > (coverage_.loop != nullptr ? 1U : 0U);
      if (access.writer != nullptr && repeats) written.insert(access.parameters.front());
    }
    for (const TracedAccess& access : trace_.accesses) {
      const auto isOther = [&](std::uint32_t parameter) { return parameter != access.parameters.front(); };
      if ((access.reads || access.isPartOfElement) && llvm::any_of(written, isOther)) return true;
      if (access.writer != nullptr) written.insert(access.parameters.front());
    }
    return false;
  }

  const clang::ASTContext& context_;
  const Trace& trace_;
  const Coverage& coverage_;
  LinearOffsets offsets_;
  Conditions conditions_;
  Operands operands_;
};

}  // namespace

Operands findOperands(const Program& program, const Entry& entry, const Trace& trace, const Coverage& coverage,
                      Symbols& symbols) {
  return OperandFinder(program, trace, coverage, symbols).run(entry, symbols);
}

}  // namespace reprise::compiler
