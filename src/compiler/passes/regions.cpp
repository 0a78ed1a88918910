// Splits an inlined entry at its barriers, so that a CPU can run a work-group as one plain loop for each region
// (continuations, as in Karrenberg and Hack, CC 2012). A barrier returns its number, and the next call starts there.
// A variable that is live across it is rematerialised if possible. Otherwise it is spilled: once for the group if it is
// uniform, else to the work-item's frame. The first two let the driver vectorise the loops.
#include <fmt/format.h>

#include "compiler/analysis/divergence.hpp"
#include "compiler/analysis/memory_use.hpp"
#include "compiler/analysis/statements.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/entry_source.hpp"
#include "compiler/passes/idle_items.hpp"
#include "compiler/passes/launch_sites.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

// Each region may hold a copy of most of the function.
constexpr std::size_t kMaxRegions = 40;
constexpr std::uint64_t kMaxFrameBytes = 512;

bool canBeAssigned(clang::QualType type) {
  const clang::Type* element = type->getBaseElementTypeUnsafe();
  const auto* record = element->getAs<clang::RecordType>();
  return !element->isOpenCLSpecificType() && !type.isVolatileQualified() && !(record && record->hasConstFields());
}

// The spill and reload code for one barrier.
struct SpillCode {
  std::string save;
  std::string restore;
  std::vector<const clang::VarDecl*> inFrames;
};

class BarrierSplitter {
 public:
  BarrierSplitter(Program& program, const clang::FunctionDecl* function)
      : program_(program),
        source_(program.source()),
        function_(function),
        divergence_(findDivergence(program, function)) {
    for (const clang::Stmt* statement : program.statementsOf(function)) note(statement);
    forEachStatement(function->getBody(), [&](const clang::Stmt* statement) {
      const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(statement);
      if (declaration == nullptr) return;
      for (const clang::Decl* declared : declaration->decls()) {
        const auto* variable = llvm::cast<clang::VarDecl>(declared);
        if (!changed_.contains(variable) && variable->hasInit() && canRematerialise(variable->getInit()))
          rematerialised_.insert(variable);
      }
    });
  }

  void split(std::size_t index, Entry& entry) {
    std::vector<SpillCode> spills;
    spills.reserve(barriers_.size());
    for (const clang::CallExpr* barrier : barriers_) spills.push_back(spillAt(barrier));
    if (refused_ || divergence_.barrier || barriers_.size() >= kMaxRegions || frameBytes_ > kMaxFrameBytes) return;

    const auto noDryRun = prepareDryRun(program_, function_, divergence_, rematerialised_);
    std::string cases;
    for (const auto& [number, barrier] : llvm::enumerate(barriers_)) {
      const auto& [save, restore, inFrames] = spills[number];
      // An idle work-item's frame is up to date, unless the variable may have come from the group's copy.
      const bool stale = llvm::any_of(inFrames, [&](const auto* kept) { return slots_.contains({kept, false}); });
      source_.replace(
          statementSpan(source_, barrier),
          fmt::format("{{ {0}{1}return {2}; __rp_after{2}:; {3}{4}}}", stale ? kDryRunFindsWork : kDryRunEnd, save,
                      number + 1, noDryRun.contains(barrier) ? kDryRunFindsWork : "", restore));
      cases += fmt::format("case {0}: goto __rp_after{0}; ", number + 1);
    }
    source_.replace(
        program_.topLevelAt(source_.span(function_->getLocation()).begin),
        fmt::format(
            "{0}typedef struct {{ uint unused; {1}}} __rp_common_{2};\n"
            "uint {3}(private const {4}* {5}, uint __rp_start, bool __rp_dry_run, private __rp_common_{2}* "
            "__rp_common, "
            "local uchar* __rp_frames, size_t __rp_item, size_t __rp_items) {{ {6}switch (__rp_start) {{ {7}}} {8} "
            "{9}return 0; }}\n",
            wrappers_, commonFields_, index, regionName(index), argumentStructName(index), kArgumentsParameter.data(),
            kDryRunStart, cases, source_.text(function_->getBody()), kDryRunEnd));
    entry.regions = barriers_.size() + 1;
    entry.frameBytes = frameBytes_;
  }

 private:
  void note(const clang::Stmt* statement) {
    if (const clang::Expr* object = assignedObject(statement)) changed_.insert(variableHolding(object));
    if (const auto* assembly = llvm::dyn_cast<clang::AsmStmt>(statement)) {
      for (const clang::Expr* output : assembly->outputs()) changed_.insert(variableHolding(output));
    }
    if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(statement)) {
      auto& last = lastUse_[use->getDecl()];
      last = std::max(last, source_.span(use).begin);
    }
    if (isBarrierCall(program_, statement)) barriers_.push_back(llvm::cast<clang::CallExpr>(statement));
    const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(statement);
    const auto* cast = llvm::dyn_cast<clang::CastExpr>(statement);
    if (unary && unary->getOpcode() == clang::UO_AddrOf) noteAddress(unary, unary->getSubExpr());
    if (cast && cast->getCastKind() == clang::CK_ArrayToPointerDecay) noteAddress(cast, cast->getSubExpr());
  }

  void noteAddress(const clang::Stmt* address, const clang::Expr* object) {
    const clang::VarDecl* variable = variableHolding(object);
    changed_.insert(variable);
    const clang::Stmt* user = program_.parent(address);
    const auto isPointerCast = [](const clang::Stmt* s) {
      return llvm::isa<clang::CastExpr, clang::ParenExpr>(s) && llvm::cast<clang::Expr>(s)->getType()->isPointerType();
    };
    while (isPointerCast(user)) user = program_.parent(user);
    const auto* call = llvm::dyn_cast<clang::CallExpr>(user);
    const bool doesNotEscape =
        call != nullptr && !call->getType()->isPointerType() &&
        (!calledDefinition(call) || call->getDirectCallee()->getName().starts_with(kLaunchFunctionPrefix));
    if (!doesNotEscape && !llvm::isa<clang::ArraySubscriptExpr>(user)) escaped_.insert(variable);
  }

  // Whether it can be evaluated again later with the same result.
  [[nodiscard]] bool canRematerialise(const clang::Expr* value) const {
    bool repeatable = !llvm::isa<clang::InitListExpr>(value) && !value->getType()->isArrayType();
    forEachStatement(value, [&](const clang::Stmt* part) {
      if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(part)) {
        const auto* variable = llvm::dyn_cast<clang::VarDecl>(use->getDecl());
        repeatable &= !variable || !variable->isLocalVarDecl() || rematerialised_.contains(variable);
      } else if (const auto* call = llvm::dyn_cast<clang::CallExpr>(part)) {
        const llvm::StringRef name = program_.builtinName(call);
        repeatable &= (name.starts_with("get_") && !name.contains("pipe")) ||
                      llvm::is_contained<llvm::StringRef>(
                          {"min", "max", "mul24", "mad24", "__rp_local_memory", "__rp_variables"}, name);
      } else if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(part)) {
        repeatable &= cast->getCastKind() != clang::CK_LValueToRValue || isUnchanging(cast->getSubExpr());
      } else {
        repeatable &= assignedObject(part) == nullptr &&
                      llvm::isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::ParenExpr, clang::BinaryOperator,
                                clang::UnaryOperator, clang::ConditionalOperator, clang::MemberExpr,
                                clang::ArraySubscriptExpr, clang::UnaryExprOrTypeTraitExpr>(part);
      }
    });
    return repeatable;
  }

  // A rematerialised variable, or a field of the entry's arguments.
  [[nodiscard]] bool isUnchanging(const clang::Expr* object) const {
    const auto* member = llvm::dyn_cast<clang::MemberExpr>(object->IgnoreParens());
    if (member != nullptr && member->isArrow()) object = member->getBase()->IgnoreImpCasts();
    const clang::VarDecl* variable = variableHolding(object);
    return variable == function_->getParamDecl(0) ||
           (!(member && member->isArrow()) && rematerialised_.contains(variable));
  }

  struct Visible {
    const clang::VarDecl* variable;
    unsigned liveFrom;  // A use beyond this offset may follow the barrier.
  };

  // In the order of their declarations.
  std::vector<Visible> visibleAt(const clang::Stmt* barrier) {
    std::vector<Visible> visible;
    unsigned liveFrom = source_.span(barrier).end;
    for (const clang::Stmt* inner = barrier; inner != function_->getBody(); inner = program_.parent(inner)) {
      const clang::Stmt* outer = program_.parent(inner);
      refused_ |= llvm::isa<clang::Expr, clang::SwitchStmt>(outer);
      if (llvm::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(outer) && !runsOnce(outer, program_.context())) {
        liveFrom = source_.span(outer).begin;
      }
      std::vector<Visible> here;
      for (const clang::Stmt* earlier : outer->children()) {
        if (earlier == inner) break;
        const auto* declaration = llvm::dyn_cast_or_null<clang::DeclStmt>(earlier);
        if (declaration == nullptr) continue;
        for (const clang::Decl* declared : declaration->decls())
          here.push_back({llvm::cast<clang::VarDecl>(declared), liveFrom});
      }
      visible.insert(visible.begin(), here.begin(), here.end());
    }
    return visible;
  }

  // The variable's spill slot, as an lvalue of `type`.
  std::string slotOf(const clang::VarDecl* variable, const std::string& type, bool diverges) {
    std::string& slot = slots_[{variable, diverges}];
    if (!slot.empty()) return slot;
    const std::string name = variable->getNameAsString();
    if (!diverges) {
      commonFields_ += fmt::format("{} {}; ", type, name);
      return slot = "__rp_common->" + name;
    }
    const auto layout = program_.context().getTypeInfoInChars(variable->getType());
    const std::uint64_t offset = llvm::alignTo(frameBytes_, layout.Align.getQuantity());
    frameBytes_ = offset + layout.Width.getQuantity();
    return slot = fmt::format("((local {}*)(__rp_frames + {} * __rp_items))[__rp_item]", type, offset);
  }

  SpillCode spillAt(const clang::CallExpr* barrier) {
    refused_ |= !isFullStatement(program_, barrier) || barrier->getArg(0)->HasSideEffects(program_.context());
    SpillCode spill;
    auto& [save, restore, inFrames] = spill;
    for (const auto& [variable, liveFrom] : visibleAt(barrier)) {
      const std::string name = variable->getNameAsString();
      refused_ |= escaped_.contains(variable) || !canBeAssigned(variable->getType());
      if (rematerialised_.contains(variable)) {
        restore += fmt::format("{} = {}; ", name, source_.text(variable->getInit()));
      } else if (lastUse_.lookup(variable) >= liveFrom) {
        // In a struct, an array can be assigned.
        const bool isArray = variable->getType()->isArrayType();
        const std::string type = fmt::format("__rp_kept_{}", variable->getID());
        if (wrapped_.insert(variable).second) {
          const std::string member = declare(program_, program_.context().getUnqualifiedArrayType(variable->getType()),
                                             isArray ? "all" : type);
          wrappers_ +=
              isArray ? fmt::format("typedef struct {{ {}; }} {};\n", member, type) : "typedef " + member + ";\n";
        }
        const std::string value = isArray ? fmt::format("*(private {}*){}", type, name) : name;
        const bool diverges = isArray || divergence_.mayDiverge(barrier, variable);
        if (diverges) inFrames.push_back(variable);
        const std::string slot = slotOf(variable, type, diverges);
        save += fmt::format("{} = {}; ", slot, value);
        restore += fmt::format("{} = {}; ", value, slot);
      }
    }
    return spill;
  }

  Program& program_;
  SourceText& source_;
  const clang::FunctionDecl* function_;
  Divergence divergence_;
  std::vector<const clang::CallExpr*> barriers_;
  VariableSet changed_, escaped_, rematerialised_, wrapped_;
  llvm::DenseMap<const clang::Decl*, unsigned> lastUse_;
  std::map<std::pair<const clang::VarDecl*, bool>, std::string> slots_;
  std::string wrappers_;
  std::string commonFields_;
  std::uint64_t frameBytes_ = 0;
  bool refused_ = false;
};

}  // namespace

void cutIntoRegions(Program& program, Lowering& lowering) {
  for (auto&& [index, entry] : llvm::enumerate(lowering.module.entries)) {
    if (const clang::FunctionDecl* inlined = program.function(inlinedName(index)))
      BarrierSplitter(program, inlined).split(index, entry);
  }
}

}  // namespace reprise::compiler
