#include "compiler/analysis/entry_summary.hpp"

#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>
#include <fmt/format.h>

#include "compiler/analysis/calls.hpp"
#include "compiler/analysis/divergence.hpp"
#include "compiler/analysis/floating_point.hpp"
#include "compiler/analysis/trip_count.hpp"
#include "compiler/frontend/generated_names.hpp"

namespace reprise::compiler {
namespace {

constexpr std::uint32_t kBuiltinWeight = 4;
constexpr std::uint32_t kLaunchWeight = 50;
// Beyond this, a launch keeps its wait list in further records.
constexpr std::uint64_t kEventsInOneRecord = 2;

bool startsWithAny(llvm::StringRef name, std::initializer_list<llvm::StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](llvm::StringRef prefix) { return name.starts_with(prefix); });
}

void add(Entry& summary, const Entry& part) {
  summary.cooperative |= part.cooperative;
  summary.usesGroups |= part.usesGroups;
  summary.usesRuntime |= part.usesRuntime;
  summary.usesPrivateMemory |= part.usesPrivateMemory;
  summary.usesPrintf |= part.usesPrintf;
  summary.makesFloatsOfIntegers |= part.makesFloatsOfIntegers;
  summary.computesFloats |= part.computesFloats;
  summary.computesFloatsInLoop |= part.computesFloatsInLoop;
  if (summary.inexactFunction.empty()) summary.inexactFunction = part.inexactFunction;
  summary.loops |= part.loops;
  summary.weight = llvm::SaturatingAdd(summary.weight, part.weight);
  summary.recordsPerItem = llvm::SaturatingAdd(summary.recordsPerItem, part.recordsPerItem);
  if (summary.isolation.empty()) summary.isolation = part.isolation;
}

bool holdsArray(clang::QualType type) {
  if (type->isArrayType()) return true;
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr) return false;
  // A range's arrays have only constant indices.
  if (const auto* alias = record->getTypedefNameForAnonDecl(); alias && alias->getName() == "__rp_ndrange")
    return false;
  return llvm::any_of(record->fields(), [](const clang::FieldDecl* field) { return holdsArray(field->getType()); });
}

bool isPrivate(clang::QualType type) {
  return type.getAddressSpace() == clang::LangAS::opencl_private || type.getAddressSpace() == clang::LangAS::Default;
}

bool needsPrivateMemory(const clang::Stmt* statement) {
  if (const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(statement)) {
    return llvm::any_of(declaration->decls(), [](const clang::Decl* declared) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(declared);
      return variable != nullptr && (holdsArray(variable->getType()) || variable->getType().isVolatileQualified());
    });
  }
  if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(statement)) {
    return unary->getOpcode() == clang::UO_AddrOf && isPrivate(unary->getSubExpr()->getType());
  }
  const auto* cast = llvm::dyn_cast<clang::CastExpr>(statement);
  return cast && cast->getCastKind() == clang::CK_ArrayToPointerDecay && isPrivate(cast->getSubExpr()->getType());
}

// Special registers, and instructions that involve other threads, shared memory or a read-only cache.
bool dependsOnLaunch(llvm::StringRef assembly) {
  return llvm::any_of(
      std::array{"%%",     "%tid", "%ntid", "%ctaid", "%nctaid", "%lane",      "%warp", "%grid",  "%envreg",
                 "bar",    "shfl", "vote",  "match",  "redux",   "activemask", "mma",   "matrix", "exit",
                 "shared", ".nc",  "ldu",   "exec",   "lane",    "dpp",        "ds_",   "s_"},
      [&](const char* word) { return assembly.contains(word); });
}

// The driver may move or merge such a statement as if no launch could change memory.
bool hidesMemoryAccess(const clang::GCCAsmStmt* assembly) {
  return !assembly->isVolatile() && assembly->getNumOutputs() > 0 &&
         (assembly->getAsmString()->getString().contains('[') ||
          llvm::any_of(assembly->inputs(), [](const clang::Expr* input) { return input->getType()->isPointerType(); }));
}

void noteBuiltin(llvm::StringRef name, bool isTargetSpecific, Entry& summary) {
  // These query the executor about a child launch, and do not use this launch's sub-groups.
  if (name.ends_with("_for_ndrange")) {
    summary.usesRuntime = true;
    return;
  }
  summary.weight = llvm::SaturatingAdd(summary.weight, name.starts_with("get_") ? 1 : kBuiltinWeight);
  summary.usesGroups |= startsWithAny(name, {"get_local_", "get_enqueued_local_", "get_group_", "get_num_groups"});
  summary.cooperative |= isBarrier(name) || name == "__rp_local_memory";
  summary.usesPrintf |= name == "printf";
  summary.usesRuntime |=
      name == "__rp_get_default_queue" || (name.starts_with(kReservedPrefix) && name.contains("_event"));
  if (name == "__rp_create_user_event") summary.recordsPerItem = llvm::SaturatingAdd(summary.recordsPerItem, 1U);

  const bool seesPhysicalGroup = name.contains("sub_group") || isTargetSpecific ||
                                 name.starts_with("async_work_group_") ||
                                 (name.starts_with("work_group_") && !isBarrier(name));
  if (seesPhysicalGroup) {
    summary.cooperative = summary.usesGroups = true;
    if (summary.isolation.empty()) summary.isolation = "it calls " + name.str();
  }
}

// A function without a body is an error, unless a reserved name, overloading or an asm label marks it as the driver's.
void noteUndefined(const Program& program, const clang::CallExpr* call, Entry& summary) {
  const clang::FunctionDecl* callee = call->getDirectCallee();
  const std::string name = callee->getNameAsString();
  if (name.starts_with('_') || callee->hasAttr<clang::OverloadableAttr>() || callee->hasAttr<clang::AsmLabelAttr>()) {
    summary.cooperative = summary.usesGroups = true;
    summary.isolation = fmt::format("it calls {}, which has no body", name);
  } else {
    program.error(call->getExprLoc(), fmt::format("the function '{}' is declared but never defined", name));
  }
}

// The summary of a generated enqueue function. Its own loop and variables vanish when it is inlined.
Entry launchSummary(const clang::CallExpr* call, const clang::ASTContext& context) {
  Entry summary;
  summary.usesRuntime = true;
  summary.weight = kLaunchWeight;
  summary.recordsPerItem = 1;
  for (const auto& [parameter, value] : llvm::zip(calledDefinition(call)->parameters(), call->arguments())) {
    clang::Expr::EvalResult count;
    if (parameter->getName() == kWaitCountParameter &&
        (!value->EvaluateAsInt(count, context) || count.Val.getInt().getZExtValue() > kEventsInOneRecord)) {
      summary.recordsPerItem = Entry::kUnbounded;
    }
  }
  return summary;
}

}  // namespace

EntryAnalysis::EntryAnalysis(const Program& program)
    : program_(program), spinLoops_(program), fences_(program, [&](const clang::Stmt* statement) {
        const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
        return call != nullptr && program.builtinName(call).ends_with("mem_fence");
      }) {}

void EntryAnalysis::scanCall(const clang::CallExpr* call, Entry& summary) {
  const clang::FunctionDecl* callee = calledDefinition(call);
  if (callee == nullptr) {
    const llvm::StringRef name = program_.builtinName(call);
    noteBuiltin(name, program_.context().BuiltinInfo.isTSBuiltin(call->getBuiltinCallee()), summary);
    if (summary.inexactFunction.empty() && isInexactCall(program_, call)) summary.inexactFunction = name;
    if (name.empty()) noteUndefined(program_, call, summary);
  } else if (callee->getName().starts_with(kLaunchFunctionPrefix)) {
    add(summary, launchSummary(call, program_.context()));
  } else {
    add(summary, summaryOf(callee));
  }
}

void EntryAnalysis::scan(const clang::Stmt* statement, Entry& summary) {
  if (statement == nullptr || llvm::isa<clang::UnaryExprOrTypeTraitExpr>(statement)) return;
  if (llvm::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(statement)) {
    Entry body;
    for (const clang::Stmt* child : statement->children()) scan(child, body);
    const std::optional<std::uint32_t> trips = smallTripCount(statement, program_.context());
    body.loops |= !trips;
    body.computesFloatsInLoop |= body.computesFloats && trips != 1U;
    if (!trips && spinLoops_.contains(statement)) {
      const FileLine place = program_.source().place(program_.source().span(statement).begin);
      body.cooperative = body.usesGroups = true;
      body.isolation = fmt::format("the loop at {}:{} may wait for other work-items", place.file, place.line);
    }
    body.weight = llvm::SaturatingMultiply(body.weight, trips.value_or(1));
    if (body.recordsPerItem > 0 && trips != 1U) body.recordsPerItem = Entry::kUnbounded;
    return add(summary, body);
  }

  for (const clang::Stmt* child : statement->children()) scan(child, summary);
  summary.usesPrivateMemory |= needsPrivateMemory(statement);
  summary.makesFloatsOfIntegers |= makesFloatOfInteger(program_, statement);
  summary.computesFloats |= isFloatArithmetic(program_, statement);
  if (llvm::isa<clang::BinaryOperator, clang::UnaryOperator, clang::ArraySubscriptExpr, clang::ConditionalOperator,
                clang::IfStmt>(statement)) {
    summary.weight = llvm::SaturatingAdd(summary.weight, 1U);
  } else if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) {
    scanCall(call, summary);
  } else if (const auto* assembly = llvm::dyn_cast<clang::GCCAsmStmt>(statement)) {
    if (dependsOnLaunch(assembly->getAsmString()->getString())) {
      summary.cooperative = summary.usesGroups = true;
      summary.isolation = "its assembly may depend on thread ids";
    } else if (hidesMemoryAccess(assembly)) {
      summary.isolation = "its assembly reads memory and is not volatile";
    }
  }
}

const Entry& EntryAnalysis::summaryOf(const clang::FunctionDecl* function) {
  const auto [found, added] = summaries_.try_emplace(function);
  Entry& summary = found->second;
  if (!added) return summary;
  scan(function->getBody(), summary);

  const SourceText& source = program_.source();
  forEachStatement(function->getBody(), [&](const clang::Stmt* statement) {
    const auto* jump = llvm::dyn_cast<clang::GotoStmt>(statement);
    if (jump == nullptr || source.span(jump->getLabel()->getStmt()).begin > source.span(jump).begin) return;
    summary.loops = true;
    summary.computesFloatsInLoop |= summary.computesFloats;
    if (summary.recordsPerItem > 0) summary.recordsPerItem = Entry::kUnbounded;
  });
  return summary;
}

void EntryAnalysis::describe(const clang::FunctionDecl* function, Entry& entry) {
  add(entry, summaryOf(function));
  // Within a group, a fence without a barrier orders work-items that the program takes to run in lockstep.
  entry.cooperative |= entry.usesGroups && fences_(function->getBody());
  if (program_.failed() || !entry.isolation.empty()) return;
  if (!entry.opaqueSlots.empty()) {
    entry.isolation = "it takes an image, a sampler or another argument that a record cannot hold";
  } else if (const clang::Stmt* barrier = entry.cooperative ? findDivergence(program_, function).barrier : nullptr) {
    const FileLine place = program_.source().place(program_.source().span(barrier).begin);
    entry.isolation = fmt::format("some work-items may skip the barrier at {}:{}", place.file, place.line);
  }
}

}  // namespace reprise::compiler
