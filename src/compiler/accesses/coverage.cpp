#include "compiler/accesses/coverage.hpp"

#include "compiler/analysis/calls.hpp"

namespace reprise::compiler {
namespace {

bool isFirstGlobalId(const Symbol* symbol) {
  return symbol->is(TermOperation::GlobalId, 0) || symbol->is(TermOperation::IdFromGroups, 0);
}

// Compares one loop with one form. Conversions are looked through, on the condition that no value is too large for any
// type on the way.
class LoopMatcher {
 public:
  LoopMatcher(const clang::Stmt* statement, const TracedLoop& loop, Symbols& symbols)
      : statement_(statement), loop_(loop), symbols_(symbols) {}

  // for (i = id; i < n; i += size)
  std::optional<Coverage> gridStride() {
    const Symbol* step = bare(loop_.step);
    if (!isFirstGlobalId(bare(loop_.start)) || !loop_.limit->isUniform ||
        !(step->is(TermOperation::GlobalSize, 0) || step->is(TermOperation::SizeFromGroups, 0))) {
      return std::nullopt;
    }
    const Symbol* count = nonNegative(loop_.limit);
    return ofCounter(count, symbols_.binary(TermOperation::Add, count, globalSize()));
  }

  // for (i = id * chunk; i < min(n, id * chunk + chunk); ++i)
  std::optional<Coverage> chunks() {
    const Symbol* start = bare(loop_.start);
    const Symbol* chunk = otherOperand(start, TermOperation::Multiply, isFirstGlobalId);
    if (loop_.step->constant() != 1 || chunk == nullptr || !chunk->isUniform) return std::nullopt;
    const Symbol* limit = otherOperand(bare(loop_.limit), TermOperation::Minimum, [&](const Symbol* end) {
      return otherOperand(end, TermOperation::Add, [&](const Symbol* first) { return first == start; }) == chunk;
    });
    if (limit == nullptr || !limit->isUniform) return std::nullopt;
    const Symbol* covered = symbols_.binary(TermOperation::Multiply, globalSize(), chunk);
    requireAtMost(chunk, INT32_MAX);
    requireAtMost(limit, largest_);
    return ofCounter(symbols_.binary(TermOperation::Minimum, covered, limit), covered);
  }

  // i = local id + times * size * group id; for (k = 0; k < times; ++k) if (i < n) { ...; i += size; }
  std::optional<Coverage> tiles(const Trace& trace) {
    if (loop_.followers.size() != 1) return std::nullopt;
    const Follower& follower = loop_.followers.front();
    const Symbol* limit = guardOf(follower, trace);
    const std::int64_t size = follower.step->value;
    if (limit == nullptr || size < 1 || size > INT16_MAX || loop_.limit->value > INT16_MAX) return std::nullopt;
    const Symbol* first = otherOperand(bare(follower.start), TermOperation::Add,
                                       [](const Symbol* id) { return id->is(TermOperation::LocalId, 0); });
    const Symbol* tile = otherOperand(first, TermOperation::Multiply,
                                      [](const Symbol* id) { return id->is(TermOperation::GroupId, 0); });
    if (tile == nullptr || tile->constant() != size * loop_.limit->value) return std::nullopt;
    conditions_.push_back(
        symbols_.binary(TermOperation::Equal, symbols_.leaf(TermOperation::LocalSize), follower.step));
    const Symbol* covered = symbols_.binary(TermOperation::Multiply, symbols_.leaf(TermOperation::GroupCount), tile);
    requireAtMost(symbols_.binary(TermOperation::Add, covered, follower.step), largest_);
    return Coverage{statement_, follower.increment.variable, follower.value,
                    symbols_.binary(TermOperation::Minimum, covered, nonNegative(limit)), conditions_};
  }

 private:
  const Symbol* bare(const Symbol* symbol) {
    for (;; symbol = symbol->operands[0]) {
      if (!symbol->constant()) largest_ = std::min(largest_, symbol->type.largest());
      if (symbol->operation != TermOperation::Convert) return symbol;
    }
  }

  // Null unless `symbol` is that operation, and one of its operands matches.
  const Symbol* otherOperand(const Symbol* symbol, TermOperation operation,
                             llvm::function_ref<bool(const Symbol*)> matches) {
    if (symbol == nullptr || symbol->operation != operation) return nullptr;
    const Symbol* left = bare(symbol->operands[0]);
    const Symbol* right = bare(symbol->operands[1]);
    if (matches(left)) return right;
    return matches(right) ? left : nullptr;
  }

  // The n of a body that is only `if (i < n) { ...; i += size; }`, without a `continue`.
  const Symbol* guardOf(const Follower& follower, const Trace& trace) const {
    const clang::Stmt* body = loopParts(statement_)->body;
    if (const auto* block = llvm::dyn_cast<clang::CompoundStmt>(body); block && block->size() == 1)
      body = block->body_front();
    const auto* guard = llvm::dyn_cast<clang::IfStmt>(body);
    if (guard == nullptr || guard->getElse() != nullptr) return nullptr;
    const auto* test = llvm::dyn_cast<clang::BinaryOperator>(guard->getCond()->IgnoreParens());
    const auto* guarded = llvm::dyn_cast<clang::CompoundStmt>(guard->getThen());
    bool continues = false;
    forEachStatement(guard, [&](const clang::Stmt* inner) { continues |= llvm::isa<clang::ContinueStmt>(inner); });
    if (continues || test == nullptr || test->getOpcode() != clang::BO_LT || guarded == nullptr ||
        namedVariable(test->getLHS()) != follower.increment.variable ||
        guarded->body_back() != follower.increment.whole) {
      return nullptr;
    }
    const Symbol* limit = trace.integers.lookup(test->getRHS());
    return limit != nullptr && limit->isUniform ? limit : nullptr;
  }

  const Symbol* globalSize() { return symbols_.leaf(TermOperation::GlobalSize); }

  const Symbol* nonNegative(const Symbol* symbol) {
    if (symbol->type.isSigned) symbol = symbols_.binary(TermOperation::Maximum, symbol, symbols_.constant(0));
    return symbols_.convert(symbol, kSizeType);
  }

  // A negative value fails too.
  void requireAtMost(const Symbol* symbol, std::int64_t largest) {
    conditions_.push_back(
        symbols_.binary(TermOperation::AtMost, symbols_.convert(symbol, kSizeType), symbols_.constant(largest)));
  }

  // The counter never exceeds `highest`.
  Coverage ofCounter(const Symbol* count, const Symbol* highest) {
    // A narrow id or step must hold the global size, but only the counter need hold every index.
    const bool isStride = loop_.step->constant() != 1;
    requireAtMost(isStride ? globalSize() : highest, largest_);
    requireAtMost(highest, loop_.counter->value);
    return {statement_, loop_.syntax.increment.variable, loop_.counter, count, conditions_};
  }

  const clang::Stmt* statement_;
  const TracedLoop& loop_;
  Symbols& symbols_;
  std::int64_t largest_ = INT64_MAX;
  std::vector<const Symbol*> conditions_;
};

std::optional<Coverage> coverageOfLoop(const clang::Stmt* statement, const Trace& trace, Symbols& symbols) {
  while (const auto* attributed = llvm::dyn_cast<clang::AttributedStmt>(statement))
    statement = attributed->getSubStmt();
  const auto found = trace.loops.find(statement);
  if (found == trace.loops.end() || found->second.counter->operation != TermOperation::UpTo) return std::nullopt;
  const TracedLoop& loop = found->second;
  if (auto coverage = LoopMatcher(statement, loop, symbols).gridStride()) return coverage;
  if (auto coverage = LoopMatcher(statement, loop, symbols).chunks()) return coverage;
  return LoopMatcher(statement, loop, symbols).tiles(trace);
}

}  // namespace

bool Coverage::isIndex(const Symbol* symbol) const {
  return loop != nullptr ? symbol == index : isFirstGlobalId(symbol);
}

Coverage findCoverage(const clang::FunctionDecl* kernel, const Trace& trace, Symbols& symbols) {
  Coverage coverage;
  coverage.count = symbols.leaf(TermOperation::GlobalSize);
  for (const clang::Stmt* statement : llvm::reverse(llvm::cast<clang::CompoundStmt>(kernel->getBody())->body())) {
    if (llvm::isa<clang::NullStmt, clang::ReturnStmt>(statement)) continue;
    coverage = coverageOfLoop(statement, trace, symbols).value_or(coverage);
    break;
  }
  const auto require = [&](TermOperation operation, const Symbol* symbol, std::int64_t value) {
    coverage.conditions.push_back(symbols.binary(operation, symbol, symbols.constant(value)));
  };
  require(TermOperation::Equal, symbols.leaf(TermOperation::GlobalSize, 1), 1);
  require(TermOperation::Equal, symbols.leaf(TermOperation::GlobalSize, 2), 1);
  require(TermOperation::Equal, symbols.leaf(TermOperation::GlobalOffset), 0);
  if (coverage.loop != nullptr) require(TermOperation::AtMost, coverage.count, kMostElements);
  return coverage;
}

}  // namespace reprise::compiler
