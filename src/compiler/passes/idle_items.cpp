#include "compiler/passes/idle_items.hpp"

#include <fmt/format.h>

#include <optional>

#include "compiler/analysis/memory_use.hpp"
#include "compiler/analysis/statements.hpp"
#include "compiler/frontend/spelling.hpp"

namespace reprise::compiler {
namespace {

// A test that has one result for every work-item from some local id on.
struct LocalIdTest {
  std::string firstIdle;
  bool resultWhenIdle = false;
};

class DryRun {
 public:
  DryRun(Program& program, const clang::FunctionDecl* function, const Divergence& divergence,
         const VariableSet& rematerialised)
      : program_(program),
        source_(program.source()),
        function_(function),
        divergence_(divergence),
        rematerialised_(rematerialised) {}

  llvm::DenseSet<const clang::Stmt*> prepare() {
    follow(function_->getBody());
    return std::move(blockedBarriers_);
  }

 private:
  // A dry run may take a path that no work-item takes, so it must not divide by a variable.
  static bool mayTrap(const clang::Stmt* part) {
    const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(part);
    return binary != nullptr &&
           llvm::is_contained({clang::BO_Div, clang::BO_Rem, clang::BO_DivAssign, clang::BO_RemAssign},
                              binary->getOpcode()) &&
           !llvm::isa<clang::IntegerLiteral>(binary->getRHS()->IgnoreParenImpCasts());
  }

  [[nodiscard]] bool isUniform(const clang::VarDecl* variable) const {
    return variable != nullptr && variable->hasLocalStorage() && variable->getType()->isScalarType() &&
           !divergence_.everDivergent.contains(variable) && !divergence_.addressTaken.contains(variable);
  }

  [[nodiscard]] bool isArgument(const clang::Stmt* part) const {
    const auto* member = llvm::dyn_cast<clang::MemberExpr>(part);
    return member != nullptr && variableHolding(member->getBase()->IgnoreImpCasts()) == function_->getParamDecl(0);
  }

  // Whether it touches only the entry's arguments and uniform variables, so that a dry run may execute it.
  [[nodiscard]] bool isUniformCode(const clang::Stmt* part) const {
    if (part == nullptr || isArgument(part)) return true;
    const auto allUniform = [&](const auto& parts) {
      return llvm::all_of(parts, [&](const clang::Stmt* inner) { return isUniformCode(inner); });
    };
    if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(part)) {
      return llvm::isa<clang::EnumConstantDecl>(use->getDecl()) || isUniform(variableHolding(use));
    }
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(part)) {
      return llvm::is_contained<llvm::StringRef>({"get_local_size", "get_enqueued_local_size", "get_global_size",
                                                  "get_num_groups", "get_group_id", "get_work_dim", "min", "max"},
                                                 program_.builtinName(call)) &&
             allUniform(call->arguments());
    }
    if (const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(part)) {
      return llvm::all_of(declaration->decls(), [&](const clang::Decl* declared) {
        const auto* variable = llvm::cast<clang::VarDecl>(declared);
        bool traps = false;
        forEachStatement(variable->getInit(), [&](const clang::Stmt* inner) { traps |= mayTrap(inner); });
        return !variable->hasInit() || (rematerialised_.contains(variable) && !traps) ||
               (isUniform(variable) && isUniformCode(variable->getInit()));
      });
    }
    const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(part);
    if (unary != nullptr && unary->getOpcode() == clang::UO_Deref) return false;
    return llvm::isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::ParenExpr, clang::CastExpr,
                     clang::BinaryOperator, clang::UnaryOperator, clang::ConditionalOperator, clang::NullStmt,
                     clang::BreakStmt, clang::ContinueStmt>(part) &&
           !mayTrap(part) && allUniform(part->children());
  }

  // Whether it is get_local_id(0), or the linear id, which is no smaller, in a type wide enough for it.
  [[nodiscard]] bool isLocalId(const clang::Expr* value) const {
    value = value->IgnoreParens();
    if (!value->getType()->isIntegerType() || program_.context().getIntWidth(value->getType()) < 16) return false;
    if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(value)) return isLocalId(cast->getSubExpr());
    if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(value)) {
      const clang::VarDecl* variable = variableHolding(use);
      return rematerialised_.contains(variable) && isLocalId(variable->getInit());
    }
    const auto* call = llvm::dyn_cast<clang::CallExpr>(value);
    if (call == nullptr) return false;
    const llvm::StringRef name = program_.builtinName(call);
    const auto* dimension =
        name == "get_local_id" ? llvm::dyn_cast<clang::IntegerLiteral>(call->getArg(0)->IgnoreParenCasts()) : nullptr;
    return name == "get_local_linear_id" || (dimension != nullptr && dimension->getValue() == 0);
  }

  [[nodiscard]] std::optional<LocalIdTest> compareLocalId(const clang::Expr* id, clang::BinaryOperatorKind comparison,
                                                          const clang::Expr* bound) const {
    if (!isLocalId(id) || !isUniformCode(bound) || bound->HasSideEffects(program_.context())) return std::nullopt;
    const bool beyond = comparison != clang::BO_LT && comparison != clang::BO_GE;
    // A negative bound counts as a large one, which only makes all work-items run.
    return LocalIdTest{fmt::format("(uint)min((ulong)({})({}), 0xffffUL) + {:d}",
                                   declare(program_, bound->getType().getCanonicalType()), source_.text(bound), beyond),
                       comparison == clang::BO_GT || comparison == clang::BO_GE || comparison == clang::BO_NE};
  }

  [[nodiscard]] std::optional<LocalIdTest> asLocalIdTest(const clang::Expr* condition) const {
    if (isLocalId(condition)) return LocalIdTest{"1U", true};
    condition = condition->IgnoreParens();
    if (const auto* negation = llvm::dyn_cast<clang::UnaryOperator>(condition)) {
      auto test = negation->getOpcode() == clang::UO_LNot ? asLocalIdTest(negation->getSubExpr()) : std::nullopt;
      if (test) test->resultWhenIdle = !test->resultWhenIdle;
      return test;
    }
    const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(condition);
    if (binary == nullptr) return std::nullopt;
    if (binary->isRelationalOp() || binary->isEqualityOp()) {
      const auto test = compareLocalId(binary->getLHS(), binary->getOpcode(), binary->getRHS());
      return test ? test
                  : compareLocalId(binary->getRHS(), clang::BinaryOperator::reverseComparisonOp(binary->getOpcode()),
                                   binary->getLHS());
    }
    if (!binary->isLogicalOp()) return std::nullopt;
    for (const clang::Expr* side : {binary->getLHS(), binary->getRHS()}) {
      const auto test = asLocalIdTest(side);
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
    source_.insert(source_.tokenBefore(span.begin).span.end, std::string(inBlock ? " " : " { ") + kDryRunFindsWork);
    if (!inBlock) source_.insert(span.end, " }");
    for (const clang::Stmt* barrier : barriersIn(statement)) blockedBarriers_.insert(barrier);
  }

  void followIf(const clang::IfStmt* branch) {
    if (const auto test = asLocalIdTest(branch->getCond())) {
      source_.wrap(source_.span(branch->getCond()),
                   fmt::format("__rp_dry_run ? (__rp_busy = max(__rp_busy, {}), {:d}) : !!(", test->firstIdle,
                               test->resultWhenIdle),
                   ")");
      return follow(test->resultWhenIdle ? branch->getThen() : branch->getElse());
    }
    if (!isUniformCode(branch->getCond())) return markAsWork(branch);
    follow(branch->getThen());
    follow(branch->getElse());
  }

  // The body of a loop with uniform control and a barrier, or null. A loop without a barrier counts as work.
  [[nodiscard]] const clang::Stmt* bodyToFollow(const clang::Stmt* loop) const {
    if (const auto* hinted = llvm::dyn_cast<clang::AttributedStmt>(loop)) loop = hinted->getSubStmt();
    const clang::Stmt* body = nullptr;
    if (const auto* counted = llvm::dyn_cast<clang::ForStmt>(loop)) body = counted->getBody();
    if (const auto* tested = llvm::dyn_cast<clang::WhileStmt>(loop)) body = tested->getBody();
    if (const auto* repeated = llvm::dyn_cast<clang::DoStmt>(loop)) body = repeated->getBody();
    if (body == nullptr || (!runsOnce(loop, program_.context()) && barriersIn(loop).empty())) return nullptr;
    const auto isFollowed = [&](const clang::Stmt* part) { return part == body || isUniformCode(part); };
    return llvm::all_of(loop->children(), isFollowed) ? body : nullptr;
  }

  void follow(const clang::Stmt* statement) {
    if (statement == nullptr || isBarrierCall(program_, statement)) return;
    if (llvm::isa<clang::CompoundStmt>(statement)) {
      for (const clang::Stmt* inner : statement->children()) follow(inner);
    } else if (const auto* branch = llvm::dyn_cast<clang::IfStmt>(statement)) {
      followIf(branch);
    } else if (const clang::Stmt* body = bodyToFollow(statement)) {
      follow(body);
    } else if (!isUniformCode(statement)) {
      markAsWork(statement);
    }
  }

  const Program& program_;
  SourceText& source_;
  const clang::FunctionDecl* function_;
  const Divergence& divergence_;
  const VariableSet& rematerialised_;
  llvm::DenseSet<const clang::Stmt*> blockedBarriers_;
};

}  // namespace

llvm::DenseSet<const clang::Stmt*> prepareDryRun(Program& program, const clang::FunctionDecl* function,
                                                 const Divergence& divergence, const VariableSet& rematerialised) {
  return DryRun(program, function, divergence, rematerialised).prepare();
}

}  // namespace reprise::compiler
