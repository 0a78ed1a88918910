// Walks the structured code with the set of variables that may differ between work-items. A variable leaves the set
// only until the end of the branch or loop that assigns it, so no states need to be merged.
#include "compiler/analysis/uniformity.hpp"

#include <map>

#include "compiler/analysis/memory_use.hpp"
#include "compiler/analysis/statements.hpp"
#include "compiler/frontend/generated_names.hpp"

namespace reprise::compiler {
namespace {

// A function has up to 2^parameters calling contexts. Beyond this many, all its arguments are taken to differ.
constexpr unsigned kMostContexts = 16;

struct Shared {
  const Program& program;
  MemoryUse memory;
  // Whether the result differs, by callee and by which of the arguments, and last the control flow, differ.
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

// One call of one function.
class Walk {
 public:
  Walk(Shared& shared, bool divergent) : shared_(shared), divergent_(divergent) {}

  // Returns whether the result may differ.
  bool run(const clang::FunctionDecl* function, const std::vector<bool>& arguments) {
    for (const auto& [parameter, differs] : llvm::zip(function->parameters(), arguments)) assign(parameter, differs);
    forEachStatement(function->getBody(), [&](const clang::Stmt* s) { hasGoto_ |= llvm::isa<clang::GotoStmt>(s); });
    if (hasGoto_) {
      repeat([&] { visit(function->getBody()); });
    } else {
      visit(function->getBody());
    }
    return resultDiffers_;
  }

 private:
  // Whether some work-items have left a construct that others are still in.
  struct Departures {
    bool function = false;
    bool loop = false;
    bool iteration = false;  // By `continue`. They rejoin the others at the end of the body.
    bool choice = false;     // A switch.

    bool operator==(const Departures&) const = default;
  };

  [[nodiscard]] bool isDivergent() const {
    return divergent_ || left_.function || left_.loop || left_.iteration || left_.choice;
  }

  void assign(const clang::VarDecl* variable, bool differs) {
    if (shared_.memory.isAddressTaken(variable)) shared_.found.addressTaken.insert(variable);
    if (differs) {
      differing_.insert(variable);
      everDiffering_.insert(variable);
      shared_.found.everDiffering.insert(variable);
    } else if (!hasGoto_) {
      differing_.erase(variable);
    }
  }

  // Code that may be skipped, or left at any point.
  void branch(bool conditionDiffers, llvm::function_ref<void()> code) {
    VariableSet outer = std::exchange(everDiffering_, differing_);
    const bool wasDivergent = std::exchange(divergent_, divergent_ || conditionDiffers);
    code();
    divergent_ = wasDivergent;
    differing_ = everDiffering_;
    everDiffering_.insert(outer.begin(), outer.end());
  }

  void repeat(llvm::function_ref<void()> code) {
    for (bool changed = true; changed;) {
      const auto before = std::pair(differing_.size(), left_);
      branch(false, code);
      changed = before != std::pair(differing_.size(), left_);
    }
  }

  void visitLoop(const clang::Expr* condition, const clang::Stmt* body, const clang::Expr* step, bool once = false) {
    const bool wasInSwitch = std::exchange(inSwitch_, false);
    const Departures outer = left_;
    const auto iteration = [&] {
      if (visit(condition)) left_.loop = true;
      branch(false, [&] { visit(body); });
      left_.iteration = outer.iteration;
      visit(step);
    };
    once ? iteration() : repeat(iteration);
    left_.loop = outer.loop;
    inSwitch_ = wasInSwitch;
  }

  void visitSwitch(const clang::SwitchStmt* choice) {
    const bool wasInSwitch = std::exchange(inSwitch_, true);
    const Departures outer = left_;
    branch(visit(choice->getCond()), [&] { visit(choice->getBody()); });
    left_.choice = outer.choice;
    inSwitch_ = wasInSwitch;
  }

  bool visitChoice(const clang::Stmt* condition, const clang::Stmt* first, const clang::Stmt* second) {
    const bool conditionDiffers = visit(condition);
    bool differs = conditionDiffers;
    for (const clang::Stmt* arm : {first, second}) branch(conditionDiffers, [&] { differs |= visit(arm); });
    return differs;
  }

  bool visitCall(const clang::CallExpr* call) {
    std::vector<bool> differs;
    bool readsDiffering = false;
    for (const clang::Expr* argument : call->arguments()) {
      differs.push_back(visit(argument));
      readsDiffering |= argument->getType()->isPointerType() && shared_.memory.mayDiffer(argument);
    }
    if (const clang::FunctionDecl* callee = calledDefinition(call)) {
      differs.push_back(isDivergent());
      if (!shared_.calls.contains({callee, differs}) && ++shared_.contexts[callee] > kMostContexts) {
        std::fill(differs.begin(), differs.end() - 1, true);
      }
      const auto [found, added] = shared_.calls.try_emplace({callee, differs});
      if (added) found->second = Walk(shared_, isDivergent()).run(callee, differs);
      return found->second;
    }
    const llvm::StringRef name = shared_.program.builtinName(call);
    if (isBarrier(name)) {
      if (isDivergent() && shared_.found.barrier == nullptr) shared_.found.barrier = call;
      for (const clang::VarDecl* variable : differing_) shared_.found.differingAtBarriers.insert({call, variable});
    }
    return !isUniformBuiltin(name) || readsDiffering || llvm::is_contained(differs, true);
  }

  // The value in an object, given whether its address differs.
  [[nodiscard]] bool load(const clang::Expr* object, bool addressDiffers) const {
    if (addressDiffers) return true;
    if (const clang::VarDecl* variable = variableHolding(object); variable && variable->hasLocalStorage()) {
      return differing_.contains(variable) || shared_.memory.isAddressTaken(variable);
    }
    const auto* member = llvm::dyn_cast<clang::MemberExpr>(object);
    const clang::VarDecl* base = member ? variableHolding(member->getBase()->IgnoreImpCasts()) : nullptr;
    if (base != nullptr && base->getName() == kArgumentsParameter) return false;
    return !llvm::isa<clang::CompoundLiteralExpr>(object->IgnoreParens()) && shared_.memory.mayDiffer(object);
  }

  bool visitAssignment(const clang::Stmt* assignment, const clang::Expr* object) {
    const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(assignment);
    const bool overwrites =
        binary && binary->getOpcode() == clang::BO_Assign && llvm::isa<clang::DeclRefExpr>(object->IgnoreParens());
    bool differs = binary != nullptr && visit(binary->getRHS());
    if (!overwrites) differs |= load(object, visit(object));
    if (const clang::VarDecl* variable = variableHolding(object)) assign(variable, differs || isDivergent());
    return differs;
  }

  void visitJump(const clang::Stmt* jump) {
    if (const auto* result = llvm::dyn_cast<clang::ReturnStmt>(jump)) {
      resultDiffers_ |= visit(result->getRetValue()) || isDivergent();
    }
    if (llvm::isa<clang::ReturnStmt, clang::GotoStmt>(jump)) {
      left_.function |= isDivergent();
    } else if (llvm::isa<clang::ContinueStmt>(jump)) {
      left_.iteration |= isDivergent();
    } else {
      (inSwitch_ ? left_.choice : left_.loop) |= isDivergent();
    }
  }

  // Returns whether the value may differ; for an object, whether its address may.
  bool visit(const clang::Stmt* statement) {
    if (statement == nullptr || llvm::isa<clang::UnaryExprOrTypeTraitExpr>(statement)) return false;
    if (const clang::Expr* object = assignedObject(statement)) return visitAssignment(statement, object);
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) return visitCall(call);
    if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(statement)) {
      const bool differs = visit(cast->getSubExpr());
      if (cast->getCastKind() == clang::CK_LValueToRValue) return load(cast->getSubExpr(), differs);
      return differs || cast->getCastKind() == clang::CK_PointerToIntegral;
    }
    if (const auto* choice = llvm::dyn_cast<clang::IfStmt>(statement)) {
      return visitChoice(choice->getCond(), choice->getThen(), choice->getElse());
    }
    if (const auto* choice = llvm::dyn_cast<clang::ConditionalOperator>(statement)) {
      return visitChoice(choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr());
    }
    if (const auto* choice = llvm::dyn_cast<clang::BinaryConditionalOperator>(statement)) {
      return visitChoice(choice->getCommon(), nullptr, choice->getFalseExpr());
    }
    if (const auto* logic = llvm::dyn_cast<clang::BinaryOperator>(statement); logic && logic->isLogicalOp()) {
      return visitChoice(logic->getLHS(), logic->getRHS(), nullptr);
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
      visitLoop(repeated->getCond(), repeated->getBody(), nullptr, runsOnce(repeated, shared_.program.context()));
    } else if (const auto* choice = llvm::dyn_cast<clang::SwitchStmt>(statement)) {
      visitSwitch(choice);
    } else if (llvm::isa<clang::ReturnStmt, clang::GotoStmt, clang::BreakStmt, clang::ContinueStmt>(statement)) {
      visitJump(statement);
    } else {
      if (llvm::isa<clang::SwitchCase>(statement)) differing_ = everDiffering_;
      bool differs = llvm::isa<clang::AtomicExpr>(statement);
      for (const clang::Stmt* child : statement->children()) differs |= visit(child);
      // Lanes of a vector variable are read without a conversion where one is repeated, as in v.xx.
      const auto* lanes = llvm::dyn_cast<clang::ExtVectorElementExpr>(statement);
      return lanes && lanes->isPRValue() && lanes->getBase()->isGLValue() ? load(lanes->getBase(), differs) : differs;
    }
    return false;
  }

  Shared& shared_;
  bool divergent_;  // Under a condition that may differ.
  Departures left_;
  bool inSwitch_ = false;  // What `break` leaves.
  bool hasGoto_ = false;
  bool resultDiffers_ = false;
  VariableSet differing_;
  VariableSet everDiffering_;  // At any point since the innermost branch began.
};

}  // namespace

Divergence findDivergence(const Program& program, const clang::FunctionDecl* entry) {
  Shared shared{program, MemoryUse(reachableFrom(entry)), {}, {}, {}};
  Walk(shared, false).run(entry, {});
  return std::move(shared.found);
}

}  // namespace reprise::compiler
