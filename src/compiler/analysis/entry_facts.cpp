#include "compiler/analysis/entry_facts.hpp"

#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>
#include <fmt/format.h>

#include "compiler/analysis/calls.hpp"
#include "compiler/analysis/floating_point.hpp"
#include "compiler/analysis/trip_count.hpp"
#include "compiler/analysis/uniformity.hpp"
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

void add(Entry& facts, const Entry& part) {
  facts.cooperative |= part.cooperative;
  facts.usesGroups |= part.usesGroups;
  facts.usesRuntime |= part.usesRuntime;
  facts.usesPrivateMemory |= part.usesPrivateMemory;
  facts.usesPrintf |= part.usesPrintf;
  facts.makesFloatsOfIntegers |= part.makesFloatsOfIntegers;
  facts.computesFloats |= part.computesFloats;
  facts.computesFloatsInLoop |= part.computesFloatsInLoop;
  if (facts.inexactFunction.empty()) facts.inexactFunction = part.inexactFunction;
  facts.loops |= part.loops;
  facts.weight = llvm::SaturatingAdd(facts.weight, part.weight);
  facts.recordsPerItem = llvm::SaturatingAdd(facts.recordsPerItem, part.recordsPerItem);
  if (facts.isolation.empty()) facts.isolation = part.isolation;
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

void noteBuiltin(llvm::StringRef name, bool isTargetSpecific, Entry& facts) {
  // The answer is in the executor's memory, and is about another launch.
  if (name.ends_with("_for_ndrange")) {
    facts.usesRuntime = true;
    return;
  }
  facts.weight = llvm::SaturatingAdd(facts.weight, name.starts_with("get_") ? 1 : kBuiltinWeight);
  facts.usesGroups |= startsWithAny(name, {"get_local_", "get_enqueued_local_", "get_group_", "get_num_groups"});
  facts.cooperative |= isBarrier(name) || name == "__rp_local_memory";
  facts.usesPrintf |= name == "printf";
  facts.usesRuntime |=
      name == "__rp_get_default_queue" || (name.starts_with(kReservedPrefix) && name.contains("_event"));
  if (name == "__rp_create_user_event") facts.recordsPerItem = llvm::SaturatingAdd(facts.recordsPerItem, 1U);

  const bool seesPhysicalGroup = name.contains("sub_group") || isTargetSpecific ||
                                 name.starts_with("async_work_group_") ||
                                 (name.starts_with("work_group_") && !isBarrier(name));
  if (seesPhysicalGroup) {
    facts.cooperative = facts.usesGroups = true;
    if (facts.isolation.empty()) facts.isolation = "it calls " + name.str();
  }
}

// A program may declare a function that only the driver defines, by a reserved name or by its overloads.
void noteUndefined(const Program& program, const clang::CallExpr* call, Entry& facts) {
  const clang::FunctionDecl* callee = call->getDirectCallee();
  const std::string name = callee->getNameAsString();
  if (name.starts_with('_') || callee->hasAttr<clang::OverloadableAttr>() || callee->hasAttr<clang::AsmLabelAttr>()) {
    facts.cooperative = facts.usesGroups = true;
    facts.isolation = fmt::format("it calls {}, which has no body", name);
  } else {
    program.error(call->getExprLoc(), fmt::format("the function '{}' is declared but never defined", name));
  }
}

// What one call of a site's function does. Its own loop and variables vanish when it is inlined.
Entry launchFacts(const clang::CallExpr* call, const clang::ASTContext& context) {
  Entry facts;
  facts.usesRuntime = true;
  facts.weight = kLaunchWeight;
  facts.recordsPerItem = 1;
  for (const auto& [parameter, value] : llvm::zip(calledDefinition(call)->parameters(), call->arguments())) {
    clang::Expr::EvalResult count;
    if (parameter->getName() == kWaitCountParameter &&
        (!value->EvaluateAsInt(count, context) || count.Val.getInt().getZExtValue() > kEventsInOneRecord)) {
      facts.recordsPerItem = Entry::kUnbounded;
    }
  }
  return facts;
}

}  // namespace

EntryAnalysis::EntryAnalysis(const Program& program)
    : program_(program), spinLoops_(program), fences_(program, [&](const clang::Stmt* statement) {
        const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
        return call != nullptr && program.builtinName(call).ends_with("mem_fence");
      }) {}

void EntryAnalysis::scanCall(const clang::CallExpr* call, Entry& facts) {
  const clang::FunctionDecl* callee = calledDefinition(call);
  if (callee == nullptr) {
    const llvm::StringRef name = program_.builtinName(call);
    noteBuiltin(name, program_.context().BuiltinInfo.isTSBuiltin(call->getBuiltinCallee()), facts);
    if (facts.inexactFunction.empty() && isInexactCall(program_, call)) facts.inexactFunction = name;
    if (name.empty()) noteUndefined(program_, call, facts);
  } else if (callee->getName().starts_with(kLaunchFunctionPrefix)) {
    add(facts, launchFacts(call, program_.context()));
  } else {
    add(facts, factsOf(callee));
  }
}

void EntryAnalysis::scan(const clang::Stmt* statement, Entry& facts) {
  if (statement == nullptr || llvm::isa<clang::UnaryExprOrTypeTraitExpr>(statement)) return;
  if (llvm::isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt>(statement)) {
    Entry body;
    for (const clang::Stmt* child : statement->children()) scan(child, body);
    const std::optional<std::uint32_t> trips = smallTripCount(statement, program_.context());
    body.loops |= !trips;
    body.computesFloatsInLoop |= body.computesFloats && trips != 1U;
    if (!trips && spinLoops_.contains(statement)) {
      const Place place = program_.source().place(program_.source().span(statement).begin);
      body.cooperative = body.usesGroups = true;
      body.isolation = fmt::format("the loop at {}:{} may wait for other work-items", place.file, place.line);
    }
    body.weight = llvm::SaturatingMultiply(body.weight, trips.value_or(1));
    if (body.recordsPerItem > 0 && trips != 1U) body.recordsPerItem = Entry::kUnbounded;
    return add(facts, body);
  }

  for (const clang::Stmt* child : statement->children()) scan(child, facts);
  facts.usesPrivateMemory |= needsPrivateMemory(statement);
  facts.makesFloatsOfIntegers |= makesFloatOfInteger(program_, statement);
  facts.computesFloats |= isFloatArithmetic(program_, statement);
  if (llvm::isa<clang::BinaryOperator, clang::UnaryOperator, clang::ArraySubscriptExpr, clang::ConditionalOperator,
                clang::IfStmt>(statement)) {
    facts.weight = llvm::SaturatingAdd(facts.weight, 1U);
  } else if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) {
    scanCall(call, facts);
  } else if (const auto* assembly = llvm::dyn_cast<clang::GCCAsmStmt>(statement)) {
    if (dependsOnLaunch(assembly->getAsmString()->getString())) {
      facts.cooperative = facts.usesGroups = true;
      facts.isolation = "its assembly may depend on thread ids";
    } else if (hidesMemoryAccess(assembly)) {
      facts.isolation = "its assembly reads memory and is not volatile";
    }
  }
}

const Entry& EntryAnalysis::factsOf(const clang::FunctionDecl* function) {
  const auto [found, added] = facts_.try_emplace(function);
  Entry& facts = found->second;
  if (!added) return facts;
  scan(function->getBody(), facts);

  const SourceText& source = program_.source();
  forEachStatement(function->getBody(), [&](const clang::Stmt* statement) {
    const auto* jump = llvm::dyn_cast<clang::GotoStmt>(statement);
    if (jump == nullptr || source.span(jump->getLabel()->getStmt()).begin > source.span(jump).begin) return;
    facts.loops = true;
    facts.computesFloatsInLoop |= facts.computesFloats;
    if (facts.recordsPerItem > 0) facts.recordsPerItem = Entry::kUnbounded;
  });
  return facts;
}

void EntryAnalysis::describe(const clang::FunctionDecl* function, Entry& entry) {
  add(entry, factsOf(function));
  // Within a group, a fence without a barrier orders work-items that the program takes to run in lockstep.
  entry.cooperative |= entry.usesGroups && fences_(function->getBody());
  if (program_.failed() || !entry.isolation.empty()) return;
  if (!entry.opaqueSlots.empty()) {
    entry.isolation = "it takes an image, a sampler or another argument that a record cannot hold";
  } else if (const clang::Stmt* barrier = entry.cooperative ? findDivergence(program_, function).barrier : nullptr) {
    const Place place = program_.source().place(program_.source().span(barrier).begin);
    entry.isolation = fmt::format("some work-items may skip the barrier at {}:{}", place.file, place.line);
  }
}

}  // namespace reprise::compiler
