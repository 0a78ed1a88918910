// What the specification forbids or leaves undefined about blocks, where Clang lets it through.
#include <fmt/format.h>

#include "compiler/analysis/blocks.hpp"
#include "compiler/analysis/memory_use.hpp"
#include "compiler/analysis/pointer_origins.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

// Null unless it is memory that a child cannot reach.
const char* parentsMemory(clang::LangAS space) {
  return space == clang::LangAS::opencl_local ? "local" : space == clang::LangAS::opencl_private ? "private" : nullptr;
}

// A struct may hold pointers for the parent alone, so only those that the block reads count.
void checkCapturedFields(const Program& program, const PointerOrigins& origins, const clang::BlockExpr* literal,
                         const clang::ValueDecl* captured) {
  const Span inside = program.source().span(literal);
  for (const clang::Stmt* statement : program.statementsOf(program.functionAt(inside.begin))) {
    const auto* member = llvm::dyn_cast<clang::MemberExpr>(statement);
    if (member == nullptr || variableHolding(member) != captured || member->isNonOdrUse() == clang::NOUR_Unevaluated ||
        !inside.contains(program.source().span(member))) {
      continue;
    }
    const clang::Type* element = member->getType()->getBaseElementTypeUnsafe();
    if (!element->isPointerType()) continue;
    const bool isArray = member->getType()->isArrayType();
    if (const char* memory =
            parentsMemory(isArray ? element->getPointeeType().getAddressSpace() : origins.spaceOf(member))) {
      program.error(member->getMemberLoc(),
                    fmt::format("an enqueued block cannot use '{}' in the captured '{}', which points to the "
                                "parent's {} memory",
                                member->getMemberDecl()->getNameAsString(), captured->getNameAsString(), memory));
    }
  }
}

void checkEnqueuedCaptures(const Program& program, const PointerOrigins& origins, const clang::BlockExpr* literal) {
  for (const clang::DeclRefExpr* use : outerUses(program, literal)) {
    const std::string name = use->getDecl()->getNameAsString();
    if (use->getType()->isBlockPointerType()) checkEnqueuedCaptures(program, origins, literalOf(use));
    if (use->getType()->isRecordType()) checkCapturedFields(program, origins, literal, use->getDecl());
    if (use->getType()->isEventT()) {
      program.error(use->getLocation(), fmt::format("an enqueued block cannot capture the event_t '{}'", name));
    }
    const bool isArray = use->getType()->isArrayType();
    const clang::LangAS space = isArray ? use->getDecl()->getType().getAddressSpace() : origins.spaceOf(use);
    if (const char* memory = parentsMemory(space)) {
      program.error(use->getLocation(),
                    fmt::format("an enqueued block cannot capture '{}', which points to the parent's {} memory{}", name,
                                memory, isArray ? "; put the array in a struct to pass a copy" : ""));
    }
  }
}

void checkLiteral(const Program& program, const clang::BlockExpr* literal) {
  for (const clang::DeclRefExpr* use : outerUses(program, literal)) {
    const std::string name = use->getDecl()->getNameAsString();
    if (use->getType()->isBlockPointerType() &&
        program.source().span(use->getDecl()).contains(program.source().span(use))) {
      program.error(use->getLocation(), fmt::format("the block '{}' cannot use itself", name));
    }
  }
}

void checkLocalSizes(const Program& program, const clang::CallExpr* call, unsigned block) {
  const unsigned wanted = literalOf(call->getArg(block))->getBlockDecl()->getNumParams();
  const unsigned given = call->getNumArgs() - block - 1;
  if (wanted == given) return;
  program.error(
      call->getRParenLoc(),
      fmt::format("enqueue_kernel needs a local size for each of the block's parameters: {} expected, {} given", wanted,
                  given));
}

}  // namespace

void checkBlocks(const Program& program) {
  for (const auto* expression : program.all<clang::Expr>()) {
    if (expression->getType()->isBlockPointerType() && literalOf(expression) == nullptr) {
      return program.error(expression->getExprLoc(), "a block must be a literal, or a variable initialised with one");
    }
  }
  for (const auto* literal : program.all<clang::BlockExpr>()) checkLiteral(program, literal);
  if (program.failed()) return;

  const PointerOrigins origins(program);
  for (const auto* call : program.all<clang::CallExpr>()) {
    const auto block = blockArgument(program, call);
    if (!block || program.builtinName(call) != "enqueue_kernel") continue;
    checkLocalSizes(program, call, *block);
    checkEnqueuedCaptures(program, origins, literalOf(call->getArg(*block)));
  }
}

}  // namespace reprise::compiler
