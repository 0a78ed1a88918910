// An abstract interpretation of the structured code, whose state is the set of divergent variables. A uniform
// assignment removes a variable from the set only until the end of the enclosing branch or loop, so no states need to
// be merged.
#include "compiler/analysis/divergence.hpp"

#include <map>

#include "compiler/analysis/memory_use.hpp"
#include "compiler/analysis/statements.hpp"
#include "compiler/frontend/generated_names.hpp"

namespace reprise::compiler {
namespace {

// A function has up to 2^parameters calling contexts. Beyond this many, all its arguments are taken as divergent.
constexpr unsigned kMaxContexts = 16;

struct AnalysisState {
  const Program& program;
  MemoryUse memory;
  // Whether a call's result is divergent, by callee and calling context: a flag for each argument, then one for control
  // flow.
  std::map<std::pair<const clang::FunctionDecl*, std::vector<bool>>, bool> calls;
  Divergence found;
  std::map<const clang::FunctionDecl*, unsigned> contexts;  // How often each function has been walked.
};

bool isUniformBuiltin(llvm::StringRef name) {
  if (name == "get_global_id" || name == "get_local_id" || name.ends_with("_linear_id")) return false;
  if (name == "__rp_local_memory" || name == "__rp_variables") return true;
  return !name.empty() && !name.starts_with("__rp_") && !name.starts_with("atom") && !name.contains("pipe") &&
         !name.contains("clock") && name != "printf";
}

// Analyses one function in one calling context.
class FunctionAnalysis {
 public:
  FunctionAnalysis(AnalysisState& state, bool divergent) : state_(state), inDivergentBranch_(divergent) {}

  // Returns whether the result is divergent.
  bool run(const clang::FunctionDecl* function, const std::vector<bool>& arguments) {
    for (const auto& [parameter, diverges] : llvm::zip(function->parameters(), arguments)) assign(parameter, diverges);
    forEachStatement(function->getBody(), [&](const clang::Stmt* s) { hasGoto_ |= llvm::isa<clang::GotoStmt>(s); });
    if (hasGoto_) {
      repeat([&] { visit(function->getBody()); });
    } else {
      visit(function->getBody());
    }
    return resultDiverges_;
  }

 private:
  // Whether some work-items have left a construct that others are still in.
  struct DivergentExits {
    bool function = false;
    bool loop = false;
    bool iteration = false;  // By `continue`. They rejoin the others at the end of the body.
    bool switchBody = false;

    bool operator==(const DivergentExits&) const = default;
  };

  [[nodiscard]] bool isDivergent() const {
    return inDivergentBranch_ || exits_.function || exits_.loop || exits_.iteration || exits_.switchBody;
  }

  void assign(const clang::VarDecl* variable, bool diverges) {
    if (state_.memory.isAddressTaken(variable)) state_.found.addressTaken.insert(variable);
    if (diverges) {
      divergent_.insert(variable);
      everDivergent_.insert(variable);
      state_.found.everDivergent.insert(variable);
    } else if (!hasGoto_) {
      divergent_.erase(variable);
    }
  }

  // Code that may be skipped, or left at any point.
  void branch(bool conditionDiverges, llvm::function_ref<void()> code) {
    VariableSet outer = std::exchange(everDivergent_, divergent_);
    const bool wasDivergent = std::exchange(inDivergentBranch_, inDivergentBranch_ || conditionDiverges);
    code();
    inDivergentBranch_ = wasDivergent;
    divergent_ = everDivergent_;
    everDivergent_.insert(outer.begin(), outer.end());
  }

  void repeat(llvm::function_ref<void()> code) {
    for (bool changed = true; changed;) {
      const auto before = std::pair(divergent_.size(), exits_);
      branch(false, code);
      changed = before != std::pair(divergent_.size(), exits_);
    }
  }

  void visitLoop(const clang::Expr* condition, const clang::Stmt* body, const clang::Expr* step, bool once = false) {
    const bool wasInSwitch = std::exchange(inSwitch_, false);
    const DivergentExits outer = exits_;
    const auto iteration = [&] {
      if (visit(condition)) exits_.loop = true;
      branch(false, [&] { visit(body); });
      exits_.iteration = outer.iteration;
      visit(step);
    };
    once ? iteration() : repeat(iteration);
    exits_.loop = outer.loop;
    inSwitch_ = wasInSwitch;
  }

  void visitSwitch(const clang::SwitchStmt* choice) {
    const bool wasInSwitch = std::exchange(inSwitch_, true);
    const DivergentExits outer = exits_;
    branch(visit(choice->getCond()), [&] { visit(choice->getBody()); });
    exits_.switchBody = outer.switchBody;
    inSwitch_ = wasInSwitch;
  }

  bool visitBranches(const clang::Stmt* condition, const clang::Stmt* first, const clang::Stmt* second) {
    const bool conditionDiverges = visit(condition);
    bool diverges = conditionDiverges;
    for (const clang::Stmt* arm : {first, second}) branch(conditionDiverges, [&] { diverges |= visit(arm); });
    return diverges;
  }

  bool visitCall(const clang::CallExpr* call) {
    std::vector<bool> diverges;
    bool readsDivergent = false;
    for (const clang::Expr* argument : call->arguments()) {
      diverges.push_back(visit(argument));
      readsDivergent |= argument->getType()->isPointerType() && state_.memory.mayDiverge(argument);
    }
    if (const clang::FunctionDecl* callee = calledDefinition(call)) {
      diverges.push_back(isDivergent());
      if (!state_.calls.contains({callee, diverges}) && ++state_.contexts[callee] > kMaxContexts) {
        std::fill(diverges.begin(), diverges.end() - 1, true);
      }
      const auto [found, added] = state_.calls.try_emplace({callee, diverges});
      if (added) found->second = FunctionAnalysis(state_, isDivergent()).run(callee, diverges);
      return found->second;
    }
    const llvm::StringRef name = state_.program.builtinName(call);
    if (isBarrier(name)) {
      if (isDivergent() && state_.found.barrier == nullptr) state_.found.barrier = call;
      for (const clang::VarDecl* variable : divergent_) state_.found.divergentAtBarriers.insert({call, variable});
    }
    return !isUniformBuiltin(name) || readsDivergent || llvm::is_contained(diverges, true);
  }

  // Whether the value loaded from an object is divergent.
  [[nodiscard]] bool load(const clang::Expr* object, bool addressDiverges) const {
    if (addressDiverges) return true;
    if (const clang::VarDecl* variable = variableHolding(object); variable && variable->hasLocalStorage()) {
      return divergent_.contains(variable) || state_.memory.isAddressTaken(variable);
    }
    const auto* member = llvm::dyn_cast<clang::MemberExpr>(object);
    const clang::VarDecl* base = member ? variableHolding(member->getBase()->IgnoreImpCasts()) : nullptr;
    if (base != nullptr && base->getName() == kArgumentsParameter) return false;
    return !llvm::isa<clang::CompoundLiteralExpr>(object->IgnoreParens()) && state_.memory.mayDiverge(object);
  }

  bool visitAssignment(const clang::Stmt* assignment, const clang::Expr* object) {
    const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(assignment);
    const bool overwrites =
        binary && binary->getOpcode() == clang::BO_Assign && llvm::isa<clang::DeclRefExpr>(object->IgnoreParens());
    bool diverges = binary != nullptr && visit(binary->getRHS());
    if (!overwrites) diverges |= load(object, visit(object));
    if (const clang::VarDecl* variable = variableHolding(object)) assign(variable, diverges || isDivergent());
    return diverges;
  }

  void visitJump(const clang::Stmt* jump) {
    if (const auto* result = llvm::dyn_cast<clang::ReturnStmt>(jump)) {
      resultDiverges_ |= visit(result->getRetValue()) || isDivergent();
    }
    if (llvm::isa<clang::ReturnStmt, clang::GotoStmt>(jump)) {
      exits_.function |= isDivergent();
    } else if (llvm::isa<clang::ContinueStmt>(jump)) {
      exits_.iteration |= isDivergent();
    } else {
      (inSwitch_ ? exits_.switchBody : exits_.loop) |= isDivergent();
    }
  }

  // Returns whether the value is divergent; for an lvalue, whether its address is.
  bool visit(const clang::Stmt* statement) {
    if (statement == nullptr || llvm::isa<clang::UnaryExprOrTypeTraitExpr>(statement)) return false;
    if (const clang::Expr* object = assignedObject(statement)) return visitAssignment(statement, object);
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) return visitCall(call);
    if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(statement)) {
      const bool diverges = visit(cast->getSubExpr());
      if (cast->getCastKind() == clang::CK_LValueToRValue) return load(cast->getSubExpr(), diverges);
      return diverges || cast->getCastKind() == clang::CK_PointerToIntegral;
    }
    if (const auto* choice = llvm::dyn_cast<clang::IfStmt>(statement)) {
      return visitBranches(choice->getCond(), choice->getThen(), choice->getElse());
    }
    if (const auto* choice = llvm::dyn_cast<clang::ConditionalOperator>(statement)) {
      return visitBranches(choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr());
    }
    if (const auto* choice = llvm::dyn_cast<clang::BinaryConditionalOperator>(statement)) {
      return visitBranches(choice->getCommon(), nullptr, choice->getFalseExpr());
    }
    if (const auto* logic = llvm::dyn_cast<clang::BinaryOperator>(statement); logic && logic->isLogicalOp()) {
      return visitBranches(logic->getLHS(), logic->getRHS(), nullptr);
    }
    return visitOther(statement);
  }

  bool visitOther(const clang::Stmt* statement) {
    if (const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(statement)) {
      for (const auto* declared : declaration->decls()) {
        if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declared))
          assign(variable, visit(variable->getInit()));
      }
    } else if (const auto* counted = llvm::dyn_cast<clang::ForStmt>(statement)) {
      visit(counted->getInit());
      visitLoop(counted->getCond(), counted->getBody(), counted->getInc());
    } else if (const auto* tested = llvm::dyn_cast<clang::WhileStmt>(statement)) {
      visitLoop(tested->getCond(), tested->getBody(), nullptr);
    } else if (const auto* repeated = llvm::dyn_cast<clang::DoStmt>(statement)) {
      visitLoop(repeated->getCond(), repeated->getBody(), nullptr, runsOnce(repeated, state_.program.context()));
    } else if (const auto* choice = llvm::dyn_cast<clang::SwitchStmt>(statement)) {
      visitSwitch(choice);
    } else if (llvm::isa<clang::ReturnStmt, clang::GotoStmt, clang::BreakStmt, clang::ContinueStmt>(statement)) {
      visitJump(statement);
    } else {
      if (llvm::isa<clang::SwitchCase>(statement)) divergent_ = everDivergent_;
      bool diverges = llvm::isa<clang::AtomicExpr>(statement);
      for (const clang::Stmt* child : statement->children()) diverges |= visit(child);
      // Lanes of a vector variable are read without a conversion where one is repeated, as in v.xx.
      const auto* lanes = llvm::dyn_cast<clang::ExtVectorElementExpr>(statement);
      return lanes && lanes->isPRValue() && lanes->getBase()->isGLValue() ? load(lanes->getBase(), diverges) : diverges;
    }
    return false;
  }

  AnalysisState& state_;
  bool inDivergentBranch_;  // Under a divergent condition.
  DivergentExits exits_;
  bool inSwitch_ = false;  // What `break` leaves.
  bool hasGoto_ = false;
  bool resultDiverges_ = false;
  VariableSet divergent_;
  VariableSet everDivergent_;  // At any point since the innermost branch began.
};

}  // namespace

Divergence findDivergence(const Program& program, const clang::FunctionDecl* entry) {
  AnalysisState state{program, MemoryUse(reachableFrom(entry)), {}, {}, {}};
  FunctionAnalysis(state, false).run(entry, {});
  return std::move(state.found);
}

}  // namespace reprise::compiler
