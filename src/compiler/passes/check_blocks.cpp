// What the specification forbids or leaves undefined about blocks, where Clang lets it through.
#include <fmt/format.h>
#include <llvm/ADT/SmallPtrSet.h>

#include "compiler/analysis/blocks.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

// Follows casts, offsets and initialisers back to a named address space. It answers generic if it cannot tell.
class PointerOrigins {
 public:
  explicit PointerOrigins(const Program& program) {
    const auto markChanged = [&](const clang::Expr* target) {
      if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(target->IgnoreParens())) changed_.insert(use->getDecl());
    };
    for (const auto* operation : program.all<clang::BinaryOperator>()) {
      if (operation->getOpcode() == clang::BO_Assign) markChanged(operation->getLHS());
    }
    for (const auto* operation : program.all<clang::UnaryOperator>()) {
      if (operation->getOpcode() == clang::UO_AddrOf) markChanged(operation->getSubExpr());
    }
  }

  clang::LangAS spaceOf(const clang::Expr* pointer) const {
    llvm::SmallPtrSet<const clang::Decl*, 4> followed;
    while (pointer != nullptr && pointer->getType()->isPointerType()) {
      const clang::LangAS space = pointer->getType()->getPointeeType().getAddressSpace();
      if (space != clang::LangAS::opencl_generic) return space;
      pointer = pointer->IgnoreParens();
      if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(pointer)) {
        pointer = cast->getSubExpr();
      } else if (const auto* sum = llvm::dyn_cast<clang::BinaryOperator>(pointer); sum && sum->isAdditiveOp()) {
        pointer = sum->getLHS();
      } else {
        const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(pointer);
        const auto* variable = use != nullptr ? llvm::dyn_cast<clang::VarDecl>(use->getDecl()) : nullptr;
        const bool fixed = variable != nullptr && !changed_.contains(variable) && followed.insert(variable).second;
        pointer = fixed ? variable->getInit() : nullptr;
      }
    }
    return clang::LangAS::opencl_generic;
  }

 private:
  llvm::DenseSet<const clang::Decl*> changed_;  // Variables that may change after their initialiser.
};

void checkEnqueuedCaptures(const Program& program, const PointerOrigins& origins, const clang::BlockExpr* literal) {
  for (const clang::DeclRefExpr* use : outerUses(program, literal)) {
    const std::string name = use->getDecl()->getNameAsString();
    if (use->getType()->isBlockPointerType()) checkEnqueuedCaptures(program, origins, literalOf(use));
    if (use->getType()->isEventT()) {
      program.error(use->getLocation(), fmt::format("an enqueued block cannot capture the event_t '{}'", name));
    }
    const bool isArray = use->getType()->isArrayType();
    const clang::LangAS space = isArray ? use->getDecl()->getType().getAddressSpace() : origins.spaceOf(use);
    if (space == clang::LangAS::opencl_private || space == clang::LangAS::opencl_local) {
      program.error(use->getLocation(),
                    fmt::format("an enqueued block cannot capture '{}', which points to the parent's {} memory{}", name,
                                space == clang::LangAS::opencl_local ? "local" : "private",
                                isArray ? "; put the array in a struct to pass a copy" : ""));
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
    if (!block) continue;
    const llvm::StringRef name = program.builtinName(call);
    if (name == "enqueue_kernel") {
      checkLocalSizes(program, call, *block);
      checkEnqueuedCaptures(program, origins, literalOf(call->getArg(*block)));
    } else if (name.contains("sub_group")) {
      program.error(call->getExprLoc(), "Reprise does not provide " + name.str());
    }
  }
}

}  // namespace reprise::compiler
