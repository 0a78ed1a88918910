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

const clang::VarDecl* asLocalVariable(const clang::Decl* declaration) {
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
  return variable && variable->getType().getAddressSpace() == clang::LangAS::opencl_local ? variable : nullptr;
}

// Places the function's memory from `start` on, and returns where it ends.
std::uint64_t place(Program& program, const clang::FunctionDecl* function, std::uint64_t start) {
  const clang::ASTContext& context = program.context();
  SourceText& source = program.source();
  std::uint64_t end = start;
  const auto allocate = [&](std::uint64_t bytes, std::uint64_t alignment) {
    const std::uint64_t offset = llvm::alignTo(end, alignment);
    end = offset + bytes;
    return fmt::format("(__rp_local_memory(__rp) + {})", offset);
  };
  const auto pointerFor = [&](const clang::Decl* declaration) -> std::optional<std::string> {
    const clang::VarDecl* variable = asLocalVariable(declaration);
    if (variable == nullptr) return std::nullopt;
    const clang::QualType pointer = context.getPointerType(variable->getType());
    const std::uint64_t alignment = std::max<std::uint64_t>(context.getDeclAlign(variable).getQuantity(),
                                                            variable->getType()->isArrayType() ? kArrayAlignment : 1);
    return fmt::format("{} = ({}){}; ", declare(program, pointer.withConst(), variable->getNameAsString()),
                       declare(program, pointer),
                       allocate(context.getTypeSizeInChars(variable->getType()).getQuantity(), alignment));
  };
  for (const clang::Stmt* statement : program.statementsOf(function)) {
    if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(statement); use && asLocalVariable(use->getDecl())) {
      source.wrap(source.span(use), "(*", ")");
    } else if (const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(statement)) {
      rewriteDeclaration(program, declaration, pointerFor);
    } else if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
               call && program.builtinName(call) == "__rp_static_local") {
      source.replace(source.span(call),
                     allocate(call->getArg(0)->EvaluateKnownConstInt(context).getZExtValue(), kArrayAlignment));
    }
  }
  return end;
}

}  // namespace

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
