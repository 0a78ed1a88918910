// Local variables move into the work-group's one block of local memory. Two functions share bytes only if no entry
// reaches both.
#include <fmt/format.h>

#include "compiler/analysis/calls.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/entry_source.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

// Programs cast arrays of scalars to vectors, and drivers happen to let them.
constexpr std::uint64_t kArrayAlignment = 16;
constexpr std::uint64_t kLargestAlignment = 128;

bool isLocalVariable(const clang::Decl* declaration) {
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
  return variable != nullptr && variable->getType().getAddressSpace() == clang::LangAS::opencl_local;
}

// Gives the text for a `local uchar*` to so many bytes, with that alignment.
using Allocate = llvm::function_ref<std::string(std::uint64_t bytes, std::uint64_t alignment)>;

// Turns the declaration or the use of a chosen variable into that of a pointer.
void makePointer(Program& program, const clang::Stmt* statement, llvm::function_ref<bool(const clang::Decl*)> chosen,
                 Allocate allocate) {
  const clang::ASTContext& context = program.context();
  const auto pointerFor = [&](const clang::Decl* declaration) -> std::optional<std::string> {
    if (!chosen(declaration)) return std::nullopt;
    const auto* variable = llvm::cast<clang::VarDecl>(declaration);
    const clang::QualType pointer = context.getPointerType(variable->getType());
    const std::uint64_t alignment = std::max<std::uint64_t>(context.getDeclAlign(variable).getQuantity(),
                                                            variable->getType()->isArrayType() ? kArrayAlignment : 1);
    return fmt::format("{} = ({}){}; ", declare(program, pointer.withConst(), variable->getNameAsString()),
                       declare(program, pointer),
                       allocate(context.getTypeSizeInChars(variable->getType()).getQuantity(), alignment));
  };
  if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(statement); use && chosen(use->getDecl())) {
    program.source().wrap(program.source().span(use), "(*", ")");
  } else if (const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(statement)) {
    rewriteDeclaration(program, declaration, pointerFor);
  }
}

// Places the function's memory from `start` on, and returns where it ends.
std::uint64_t place(Program& program, const clang::FunctionDecl* function, std::uint64_t start) {
  std::uint64_t end = start;
  const auto allocate = [&](std::uint64_t bytes, std::uint64_t alignment) {
    const std::uint64_t offset = llvm::alignTo(end, alignment);
    end = offset + bytes;
    return fmt::format("(__rp_local_memory(__rp) + {})", offset);
  };
  for (const clang::Stmt* statement : program.statementsOf(function)) {
    makePointer(program, statement, isLocalVariable, allocate);
    const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
    if (call == nullptr || program.builtinName(call) != "__rp_static_local") continue;
    // A type's alignment divides its size.
    const std::uint64_t bytes = call->getArg(0)->EvaluateKnownConstInt(program.context()).getZExtValue();
    program.source().replace(program.source().span(call),
                             allocate(bytes, std::clamp(bytes & -bytes, kArrayAlignment, kLargestAlignment)));
  }
  return end;
}

}  // namespace

void detachBlockLocals(Program& program, Lowering& /*lowering*/) {
  const auto isInBlock = [](const clang::Decl* declaration) {
    return isLocalVariable(declaration) && llvm::isa<clang::BlockDecl>(declaration->getDeclContext());
  };
  for (const auto* statement : program.all<clang::Stmt>()) {
    const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(statement);
    if (use && isInBlock(use->getDecl()) && use->refersToEnclosingVariableOrCapture() &&
        !use->getType()->isArrayType()) {
      program.error(use->getLocation(),
                    "a block cannot capture another block's local variable; capture a private copy");
    }
    makePointer(program, statement, isInBlock, [](std::uint64_t bytes, std::uint64_t alignment) {
      return fmt::format("__rp_static_local({})", llvm::alignTo(bytes, alignment));
    });
  }
}

void placeLocalVariables(Program& program, Lowering& lowering) {
  std::vector<Entry>& entries = lowering.module.entries;
  std::vector<FunctionSet> reached;
  reached.reserve(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) reached.push_back(reachableFrom(program.function(entryName(i))));

  for (const clang::FunctionDecl* function : program.functions()) {
    std::uint64_t start = 0;
    for (const auto& [entry, functions] : llvm::zip(entries, reached)) {
      if (functions.contains(function)) start = std::max<std::uint64_t>(start, entry.staticLocalBytes);
    }
    const std::uint64_t end = place(program, function, start);
    if (end == start) continue;
    if (!llvm::isInt<32>(end)) return program.error(function->getLocation(), "local variables take more than 2 GiB");
    for (auto&& [entry, functions] : llvm::zip(entries, reached)) {
      if (functions.contains(function)) entry.staticLocalBytes = end;
    }
  }
}

}  // namespace reprise::compiler
