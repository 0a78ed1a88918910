#include "compiler/passes/idle_items.hpp"

#include <fmt/format.h>

#include <optional>

#include "compiler/analysis/memory_use.hpp"
#include "compiler/analysis/statements.hpp"
#include "compiler/frontend/spelling.hpp"

namespace reprise::compiler {
namespace {

// A test that has one result for every work-item from some local id on.
struct LaneTest {
  std::string firstIdle;
  bool resultWhenIdle = false;
};

class Trial {
 public:
  Trial(Program& program, const clang::FunctionDecl* function, const Divergence& divergence, const VariableSet& stable)
      : program_(program), source_(program.source()), function_(function), divergence_(divergence), stable_(stable) {}

  llvm::DenseSet<const clang::Stmt*> prepare() {
    follow(function_->getBody());
    return std::move(closedBarriers_);
  }

 private:
  // A trial may take a path that no work-item takes, so it must not divide by a variable.
  static bool mayTrap(const clang::Stmt* part) {
    const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(part);
    return binary != nullptr &&
           llvm::is_contained({clang::BO_Div, clang::BO_Rem, clang::BO_DivAssign, clang::BO_RemAssign},
                              binary->getOpcode()) &&
           !llvm::isa<clang::IntegerLiteral>(binary->getRHS()->IgnoreParenImpCasts());
  }

  [[nodiscard]] bool isShared(const clang::VarDecl* variable) const {
    return variable != nullptr && variable->hasLocalStorage() && variable->getType()->isScalarType() &&
           !divergence_.everDiffering.contains(variable) && !divergence_.addressTaken.contains(variable);
  }

  [[nodiscard]] bool isArgument(const clang::Stmt* part) const {
    const auto* member = llvm::dyn_cast<clang::MemberExpr>(part);
    return member != nullptr && variableHolding(member->getBase()->IgnoreImpCasts()) == function_->getParamDecl(0);
  }

  // It reads and writes only the entry's arguments and variables that all work-items agree on.
  [[nodiscard]] bool isCommon(const clang::Stmt* part) const {
    if (part == nullptr || isArgument(part)) return true;
    const auto allCommon = [&](const auto& parts) {
      return llvm::all_of(parts, [&](const clang::Stmt* inner) { return isCommon(inner); });
    };
    if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(part)) {
      return llvm::isa<clang::EnumConstantDecl>(use->getDecl()) || isShared(variableHolding(use));
    }
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(part)) {
      return llvm::is_contained<llvm::StringRef>({"get_local_size", "get_enqueued_local_size", "get_global_size",
                                                  "get_num_groups", "get_group_id", "get_work_dim", "min", "max"},
                                                 program_.builtinName(call)) &&
             allCommon(call->arguments());
    }
    if (const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(part)) {
      return llvm::all_of(declaration->decls(), [&](const clang::Decl* declared) {
        const auto* variable = llvm::cast<clang::VarDecl>(declared);
        bool traps = false;
        forEachStatement(variable->getInit(), [&](const clang::Stmt* inner) { traps |= mayTrap(inner); });
        return !variable->hasInit() || (stable_.contains(variable) && !traps) ||
               (isShared(variable) && isCommon(variable->getInit()));
      });
    }
    const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(part);
    if (unary != nullptr && unary->getOpcode() == clang::UO_Deref) return false;
    return llvm::isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::ParenExpr, clang::CastExpr,
                     clang::BinaryOperator, clang::UnaryOperator, clang::ConditionalOperator, clang::NullStmt,
                     clang::BreakStmt, clang::ContinueStmt>(part) &&
           !mayTrap(part) && allCommon(part->children());
  }

  // At least the local id in the first dimension, in a type that holds it.
  [[nodiscard]] bool isLane(const clang::Expr* value) const {
    value = value->IgnoreParens();
    if (!value->getType()->isIntegerType() || program_.context().getIntWidth(value->getType()) < 16) return false;
    if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(value)) return isLane(cast->getSubExpr());
    if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(value)) {
      const clang::VarDecl* variable = variableHolding(use);
      return stable_.contains(variable) && isLane(variable->getInit());
    }
    const auto* call = llvm::dyn_cast<clang::CallExpr>(value);
    if (call == nullptr) return false;
    const llvm::StringRef name = program_.builtinName(call);
    const auto* dimension =
        name == "get_local_id" ? llvm::dyn_cast<clang::IntegerLiteral>(call->getArg(0)->IgnoreParenCasts()) : nullptr;
    return name == "get_local_linear_id" || (dimension != nullptr && dimension->getValue() == 0);
  }

  [[nodiscard]] std::optional<LaneTest> compareLane(const clang::Expr* lane, clang::BinaryOperatorKind comparison,
                                                    const clang::Expr* bound) const {
    if (!isLane(lane) || !isCommon(bound) || bound->HasSideEffects(program_.context())) return std::nullopt;
    const bool beyond = comparison != clang::BO_LT && comparison != clang::BO_GE;
    // A negative bound counts as a large one, which only makes all work-items run.
    return LaneTest{fmt::format("(uint)min((ulong)({})({}), 0xffffUL) + {:d}",
                                declare(program_, bound->getType().getCanonicalType()), source_.text(bound), beyond),
                    comparison == clang::BO_GT || comparison == clang::BO_GE || comparison == clang::BO_NE};
  }

  [[nodiscard]] std::optional<LaneTest> asLaneTest(const clang::Expr* condition) const {
    if (isLane(condition)) return LaneTest{"1U", true};
    condition = condition->IgnoreParens();
    if (const auto* negation = llvm::dyn_cast<clang::UnaryOperator>(condition)) {
      auto test = negation->getOpcode() == clang::UO_LNot ? asLaneTest(negation->getSubExpr()) : std::nullopt;
      if (test) test->resultWhenIdle = !test->resultWhenIdle;
      return test;
    }
    const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(condition);
    if (binary == nullptr) return std::nullopt;
    if (binary->isRelationalOp() || binary->isEqualityOp()) {
      const auto test = compareLane(binary->getLHS(), binary->getOpcode(), binary->getRHS());
      return test ? test
                  : compareLane(binary->getRHS(), clang::BinaryOperator::reverseComparisonOp(binary->getOpcode()),
                                binary->getLHS());
    }
    if (!binary->isLogicalOp()) return std::nullopt;
    for (const clang::Expr* side : {binary->getLHS(), binary->getRHS()}) {
      const auto test = asLaneTest(side);
      if (test && test->resultWhenIdle == (binary->getOpcode() == clang::BO_LOr)) return test;
      if (side->HasSideEffects(program_.context())) break;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::vector<const clang::Stmt*> barriersIn(const clang::Stmt* statement) const {
    std::vector<const clang::Stmt*> barriers;
    forEachStatement(statement, [&](const clang::Stmt* part) {
      if (isBarrierCall(program_, part)) barriers.push_back(part);
    });
    return barriers;
  }

  void markAsWork(const clang::Stmt* statement) {
    const Span span = statementSpan(source_, statement);
    const bool inBlock = llvm::isa<clang::CompoundStmt>(program_.parent(statement));
    // Before any pragma, which must stay next to its loop.
    source_.insert(source_.tokenBefore(span.begin).span.end, std::string(inBlock ? " " : " { ") + kTrialFindsWork);
    if (!inBlock) source_.insert(span.end, " }");
    for (const clang::Stmt* barrier : barriersIn(statement)) closedBarriers_.insert(barrier);
  }

  void followChoice(const clang::IfStmt* choice) {
    if (const auto test = asLaneTest(choice->getCond())) {
      source_.wrap(source_.span(choice->getCond()),
                   fmt::format("__rp_trial ? (__rp_busy = max(__rp_busy, {}), {:d}) : !!(", test->firstIdle,
                               test->resultWhenIdle),
                   ")");
      return follow(test->resultWhenIdle ? choice->getThen() : choice->getElse());
    }
    if (!isCommon(choice->getCond())) return markAsWork(choice);
    follow(choice->getThen());
    follow(choice->getElse());
  }

  // Null unless it is a loop that all work-items go round together. One without a barrier is work in itself.
  [[nodiscard]] const clang::Stmt* bodyToFollow(const clang::Stmt* loop) const {
    if (const auto* hinted = llvm::dyn_cast<clang::AttributedStmt>(loop)) loop = hinted->getSubStmt();
    const clang::Stmt* body = nullptr;
    if (const auto* counted = llvm::dyn_cast<clang::ForStmt>(loop)) body = counted->getBody();
    if (const auto* tested = llvm::dyn_cast<clang::WhileStmt>(loop)) body = tested->getBody();
    if (const auto* repeated = llvm::dyn_cast<clang::DoStmt>(loop)) body = repeated->getBody();
    if (body == nullptr || (!runsOnce(loop, program_.context()) && barriersIn(loop).empty())) return nullptr;
    const auto isFollowed = [&](const clang::Stmt* part) { return part == body || isCommon(part); };
    return llvm::all_of(loop->children(), isFollowed) ? body : nullptr;
  }

  void follow(const clang::Stmt* statement) {
    if (statement == nullptr || isBarrierCall(program_, statement)) return;
    if (llvm::isa<clang::CompoundStmt>(statement)) {
      for (const clang::Stmt* inner : statement->children()) follow(inner);
    } else if (const auto* choice = llvm::dyn_cast<clang::IfStmt>(statement)) {
      followChoice(choice);
    } else if (const clang::Stmt* body = bodyToFollow(statement)) {
      follow(body);
    } else if (!isCommon(statement)) {
      markAsWork(statement);
    }
  }

  const Program& program_;
  SourceText& source_;
  const clang::FunctionDecl* function_;
  const Divergence& divergence_;
  const VariableSet& stable_;
  llvm::DenseSet<const clang::Stmt*> closedBarriers_;
};

}  // namespace

llvm::DenseSet<const clang::Stmt*> prepareTrial(Program& program, const clang::FunctionDecl* function,
                                                const Divergence& divergence, const VariableSet& stable) {
  return Trial(program, function, divergence, stable).prepare();
}

}  // namespace reprise::compiler
