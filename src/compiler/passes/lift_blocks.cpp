// A block literal becomes a function that takes its captures first, and a block variable becomes one copy of each
// capture. Calls and enqueues then name the function, which is always known.
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

#include "compiler/analysis/blocks.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/launch_sites.hpp"
#include "compiler/passes/opaque_slots.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

struct Capture {
  std::string name;               // In the scope that it is asked for.
  const clang::DeclRefExpr* use;  // Of the user's variable that it is a copy of.

  // An array is captured as a pointer to its first element.
  [[nodiscard]] clang::QualType type() const {
    const clang::ValueDecl* variable = use->getDecl();
    const clang::QualType declared = variable->getType();
    return declared->isArrayType() ? variable->getASTContext().getArrayDecayedType(declared) : declared;
  }
};

class BlockLifter {
 public:
  BlockLifter(Program& program, Module& module) : program_(program), source_(program.source()), module_(module) {}

  void run() {
    for (const auto* statement : program_.all<clang::Stmt>()) {
      if (const auto* literal = llvm::dyn_cast<clang::BlockExpr>(statement)) lift(literal);
      if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) lowerCall(call);
      if (const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(statement)) lowerDeclaration(declaration);
      if (const auto* loop = llvm::dyn_cast<clang::ForStmt>(statement)) moveInitialiserOut(loop);
      // A call or an enqueue replaces this text. It remains only where the block's value is unused.
      const auto* value = llvm::dyn_cast<clang::Expr>(statement);
      if (value != nullptr && value->getType()->isBlockPointerType()) source_.replace(source_.span(value), "0");
    }
    removeFileScopeBlocks();
  }

 private:
  static bool hasBlockType(const clang::Decl* declaration) {
    const auto* alias = llvm::dyn_cast<clang::TypedefDecl>(declaration);
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    return (alias && alias->getUnderlyingType()->isBlockPointerType()) ||
           (variable && variable->getType()->isBlockPointerType());
  }

  [[nodiscard]] std::string functionName(const clang::BlockExpr* literal) const {
    return fmt::format("__rp_block_{}", source_.span(literal).begin);
  }

  [[nodiscard]] std::vector<Capture> capturesOf(const clang::Expr* block) const {
    std::vector<Capture> captures;
    if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(block->IgnoreParenCasts())) {
      return copiesIn(llvm::cast<clang::VarDecl>(use->getDecl()));
    }
    for (const clang::DeclRefExpr* use : outerUses(program_, literalOf(block))) {
      const auto* variable = llvm::cast<clang::VarDecl>(use->getDecl());
      for (const Capture& capture :
           hasBlockType(variable) ? copiesIn(variable) : std::vector<Capture>{{variable->getNameAsString(), use}}) {
        if (llvm::none_of(captures, [&](const Capture& other) { return other.name == capture.name; })) {
          captures.push_back(capture);
        }
      }
    }
    return captures;
  }

  // The variables that replace a block variable. An image cannot be copied or changed, so its own variable serves.
  [[nodiscard]] std::vector<Capture> copiesIn(const clang::VarDecl* blockVariable) const {
    std::vector<Capture> copies = capturesOf(blockVariable->getAnyInitializer());
    for (auto&& [position, copy] : llvm::enumerate(copies)) {
      if (isOpaque(copy.type())) continue;
      copy.name = fmt::format("__rp_c{}_{}_{}", source_.span(blockVariable->getLocation()).begin, position,
                              copy.use->getDecl()->getNameAsString());
    }
    return copies;
  }

  [[nodiscard]] std::vector<std::string> capturedValues(const clang::Expr* block) const {
    std::vector<std::string> values;
    for (const Capture& capture : capturesOf(block)) values.push_back(capture.name);
    return values;
  }

  [[nodiscard]] std::string declareCapture(const Capture& capture) const {
    return declare(program_, valueType(capture.type()), capture.name);
  }

  // Such as FP_CONTRACT, at the start of the compound statements around the literal.
  [[nodiscard]] std::string pragmasInForce(const clang::BlockExpr* literal) const {
    std::string pragmas;
    for (const clang::Stmt* outer = literal; outer != nullptr; outer = program_.parent(outer)) {
      if (!llvm::isa<clang::CompoundStmt>(outer)) continue;
      std::string own;
      for (const Token* token = &source_.tokenFrom(source_.span(outer).begin) + 1; token->isDirective(); ++token) {
        const llvm::StringRef text = token->text;
        if (text.contains(" FP_CONTRACT ") || text.contains(" clang fp ")) own += "\n" + text.str() + "\n";
      }
      pragmas.insert(0, own);
    }
    return pragmas;
  }

  void lift(const clang::BlockExpr* literal) {
    std::vector<std::string> parameters;
    for (const Capture& capture : capturesOf(literal)) parameters.push_back(declareCapture(capture));
    for (const auto& [position, parameter] : llvm::enumerate(literal->getBlockDecl()->parameters())) {
      const std::string name = parameter->getNameAsString();
      parameters.push_back(
          declare(program_, parameter->getType(), name.empty() ? fmt::format("__rp_p{}", position) : name));
    }
    const std::string list = parameters.empty() ? "void" : llvm::join(parameters, ", ");
    const Span span = source_.span(literal);
    const std::string head = lineDirective(source_.place(span.begin)) +
                             declare(program_, valueType(literal->getFunctionType()->getReturnType()),
                                     fmt::format("{}({})", functionName(literal), list));
    // The body may call the function that it stands in.
    const Span around = program_.topLevelAt(span.begin);
    source_.insert(around.begin, head + ";");
    source_.insert(around.end, fmt::format("{} {{{}{} }}", head, pragmasInForce(literal),
                                           source_.locatedText(source_.span(literal->getBody()))));
  }

  EntryArgument capturedArgument(const Capture& capture) {
    EntryArgument argument(capture.type());
    if (!isOpaque(argument.type)) return argument;
    argument.choices = opaqueOrigins(program_, module_, capture.use);
    if (argument.choices.empty()) {  // Nothing calls the function, so any image of the right type will do.
      argument.choices.push_back({slotOfType(program_, module_, argument.type), ""});
    }
    return argument;
  }

  void checkArguments(const clang::BlockExpr* literal, const EnqueuedBlock& block) {
    constexpr std::size_t kMaxCombinations = 64;
    std::size_t combinations = 1;
    for (const auto& [capture, argument] : llvm::zip(capturesOf(literal), block.arguments)) {
      combinations = llvm::SaturatingMultiply(combinations, std::max<std::size_t>(argument.choices.size(), 1));
      if (isConstantPointer(argument.type) && llvm::is_contained(module_.opaqueTypes, kConstantPointerSlot)) {
        program_.error(
            capture.use->getLocation(),
            fmt::format("Reprise cannot pass the constant pointer '{}' to a child, since this program also has "
                        "constant pointers to strings; declare it 'global const'",
                        capture.use->getDecl()->getNameAsString()));
      }
    }
    if (combinations > kMaxCombinations) {
      program_.error(literal->getBeginLoc(),
                     fmt::format("the images and samplers that this block captures may be {} combinations of kernel "
                                 "arguments, and Reprise allows {}",
                                 combinations, kMaxCombinations));
    }
  }

  // As capturedValues, but with the number of each image's or sampler's origin in its place.
  [[nodiscard]] std::vector<std::string> storedValues(const clang::Expr* expression, const EnqueuedBlock& block) const {
    const std::vector<Capture> captures = capturesOf(expression);
    std::vector<std::string> values;
    for (const auto& [capture, argument] : llvm::zip(captures, block.arguments)) {
      if (argument.choices.size() < 2) {
        values.push_back(argument.choices.empty() ? capture.name : "0");
        continue;
      }
      const std::string selector = selectorName(parameterBehind(capture.use));
      values.push_back(llvm::find_if(captures, [&](const Capture& other) {
                         return other.use->getDecl()->getName() == selector;
                       })->name);
    }
    return values;
  }

  const EnqueuedBlock& entryFor(const clang::BlockExpr* literal) {
    const auto [found, added] = entries_.try_emplace(literal);
    EnqueuedBlock& block = found->second;
    if (!added) return block;

    const unsigned offset = source_.span(literal).begin;
    const clang::FunctionDecl* function = program_.functionAt(offset);
    block.entry = module_.entries.size();
    Entry& entry = module_.entries.emplace_back();
    entry.name = function != nullptr ? function->getNameAsString() : "block";
    entry.file = source_.place(offset).file;
    entry.line = source_.place(offset).line;

    for (const Capture& capture : capturesOf(literal)) block.arguments.push_back(capturedArgument(capture));
    for (const auto* own : literal->getBlockDecl()->parameters()) block.arguments.emplace_back(own->getType());
    checkArguments(literal, block);
    if (program_.failed()) return block;
    source_.insert(program_.topLevelAt(offset).begin, defineArgumentStruct(program_, block.entry, block.arguments));
    source_.append(lineDirective(source_.place(offset)) +
                   defineEntry(program_, module_, block.entry, functionName(literal), block.arguments));
    return block;
  }

  void lowerCall(const clang::CallExpr* call) {
    const llvm::StringRef builtin = program_.builtinName(call);
    if (call->getCallee()->getType()->isBlockPointerType()) {
      redirectCall(program_, call, functionName(literalOf(call->getCallee())),
                   llvm::join(capturedValues(call->getCallee()), ", "));
    } else if (builtin == "enqueue_marker") {
      lowerEnqueueMarker(program_, module_, call);
    } else if (const auto position = blockArgument(program_, call)) {
      EnqueuedBlock block = entryFor(literalOf(call->getArg(*position)));
      if (program_.failed()) return;
      if (builtin == "enqueue_kernel") {
        block.captures = storedValues(call->getArg(*position), block);
        lowerEnqueueKernel(program_, module_, call, block);
      } else {
        const std::string range = *position == 0 ? "" : ", " + source_.text(call->getArg(0));
        module_.asksForSubGroups |= !range.empty();
        source_.replace(source_.span(call), fmt::format("__rp_{}(__rp, {}{})", builtin.str(), block.entry, range));
      }
    }
  }

  void lowerDeclaration(const clang::DeclStmt* statement) {
    rewriteDeclaration(program_, statement, [&](const clang::Decl* declaration) -> std::optional<std::string> {
      if (!hasBlockType(declaration)) return std::nullopt;
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
      if (variable == nullptr) return ";";
      const std::vector<Capture> copies = copiesIn(variable);
      const std::vector<std::string> values = capturedValues(variable->getInit());
      std::string text;
      for (const auto& [copy, value] : llvm::zip(copies, values)) {
        if (copy.name != value) text += fmt::format("{} = {}; ", declareCapture(copy), value);
      }
      return text.empty() ? ";" : text;
    });
  }

  // A `for` has room for one declaration only.
  void moveInitialiserOut(const clang::ForStmt* loop) {
    const auto* initialiser = llvm::dyn_cast_or_null<clang::DeclStmt>(loop->getInit());
    if (initialiser == nullptr || llvm::none_of(initialiser->decls(), hasBlockType)) return;
    const std::string declarations = source_.text(initialiser);
    source_.replace(source_.span(initialiser), ";");
    Span span = source_.span(loop);
    if (const Token& next = source_.tokenFrom(span.end); next.text == ";") span.end = next.span.end;
    source_.wrap(span, "{ " + declarations, " }");
  }

  void removeFileScopeBlocks() {
    std::map<unsigned, std::vector<const clang::Decl*>> groups;
    for (const auto* declaration : program_.all<clang::Decl>()) {
      if (declaration->getLexicalDeclContext()->isTranslationUnit() && !llvm::isa<clang::ParmVarDecl>(declaration)) {
        groups[program_.topLevelAt(source_.span(declaration->getLocation()).begin).begin].push_back(declaration);
      }
    }
    for (const auto& [begin, declarations] : groups) {
      rewriteDeclaration(program_, program_.topLevelAt(begin), declarations, [](const clang::Decl* declaration) {
        return hasBlockType(declaration) ? std::optional<std::string>(" ") : std::nullopt;
      });
    }
  }

  Program& program_;
  SourceText& source_;
  Module& module_;
  std::map<const clang::BlockExpr*, EnqueuedBlock> entries_;
};

}  // namespace

bool hasBlocks(const Program& program, const Lowering& /*lowering*/) {
  return llvm::any_of(program.types(), [](clang::TypeLoc type) { return type.getType()->isBlockPointerType(); }) ||
         !program.all<clang::BlockExpr>().empty();
}

void liftBlocks(Program& program, Lowering& lowering) { BlockLifter(program, lowering.module).run(); }

}  // namespace reprise::compiler
