// Program-scope variables move into one buffer, which every kernel built from the module shares. This holds even if
// the driver has such variables, since the executor may be another program than the user's kernels.
#include <fmt/format.h>

#include <map>

#include "compiler/frontend/spelling.hpp"
#include "compiler/library/library.hpp"

namespace reprise::compiler {
namespace {

constexpr std::uint64_t kArrayAlignment = 16;  // Programs cast arrays of scalars to wider types.

const clang::VarDecl* asProgramVariable(const clang::Decl* declaration) {
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
  const bool matches = variable != nullptr && variable->hasGlobalStorage() && !variable->getType()->isSamplerT() &&
                       !variable->getType()->isBlockPointerType() &&
                       variable->getType().getAddressSpace() == clang::LangAS::opencl_global;
  return matches ? variable : nullptr;
}

// Null if the variable is only declared.
const clang::VarDecl* definitionOf(const clang::VarDecl* variable) {
  if (const clang::VarDecl* definition = variable->getDefinition()) return definition;
  for (const clang::VarDecl* other : variable->redecls()) {
    if (const clang::VarDecl* tentative = other->getActingDefinition()) return tentative;
  }
  return nullptr;
}

class VariablePlacer {
 public:
  VariablePlacer(Program& program, Module& module)
      : program_(program), context_(program.context()), source_(program.source()), module_(module) {}

  void run() {
    std::vector<const clang::VarDecl*> definitions;
    for (const auto* variable : program_.all<clang::VarDecl>()) {
      if (asProgramVariable(variable) && variable == definitionOf(variable)) definitions.push_back(variable);
    }
    // The image ends with the last byte that is not 0, so large arrays without a value go last.
    const auto rank = [&](const clang::VarDecl* variable) { return std::pair(bytesOf(variable), variable->getID()); };
    llvm::sort(definitions, [&](const auto* a, const auto* b) { return rank(a) < rank(b); });
    for (const clang::VarDecl* variable : definitions) allocate(variable);
    if (llvm::any_of(program_.all<clang::VarDecl>(), asProgramVariable)) foldAttributeArguments();
    for (const auto* use : program_.all<clang::DeclRefExpr>()) {
      if (const clang::VarDecl* variable = asProgramVariable(use->getDecl())) rewriteUse(use, variable);
    }
    for (const clang::VarDecl* variable : definitions) initialise(variable->getInit(), offsets_.at(variable));
    replaceDeclarations();
    if (stores_.empty()) return;
    module_.hasInitialiser = true;
    source_.append(fmt::format("\nkernel void {}(void) {{{}}}\n", kInitialiserKernel.data(), stores_));
  }

 private:
  [[nodiscard]] std::uint64_t bytesOf(clang::QualType type) const {
    return context_.getTypeSizeInChars(type).getQuantity();
  }
  [[nodiscard]] std::uint64_t bytesOf(const clang::VarDecl* variable) const { return bytesOf(variable->getType()); }

  void allocate(const clang::VarDecl* variable) {
    const std::uint64_t alignment = std::max<std::uint64_t>(context_.getDeclAlign(variable).getQuantity(),
                                                            variable->getType()->isArrayType() ? kArrayAlignment : 1);
    offsets_[variable] = llvm::alignTo(module_.variableBytes, alignment);
    module_.variableBytes = offsets_[variable] + std::max<std::uint64_t>(bytesOf(variable), 1);
  }

  // Each declaration becomes a typedef of this name, for a pointer to the variable.
  [[nodiscard]] std::string pointerName(const clang::VarDecl* variable) const {
    return fmt::format("__rp_variable_{}", source_.span(variable->getLocation()).begin);
  }

  // The value of a const scalar, which programs also use in array bounds, case labels and attributes. Otherwise empty.
  [[nodiscard]] std::string foldedValue(const clang::VarDecl* variable) const {
    const clang::QualType type = variable->getType();
    const clang::Expr* value = variable->getAnyInitializer();
    clang::Expr::EvalResult result;
    if (!type.isConstQualified() || type.isVolatileQualified() || !type->isArithmeticType() || value == nullptr ||
        !value->EvaluateAsRValue(result, context_)) {
      return "";
    }
    if (result.Val.isInt()) {
      return fmt::format("(({}){}UL)", declare(program_, valueType(type)),
                         result.Val.getInt().extend(128).trunc(64).getZExtValue());
    }
    if (!result.Val.isFloat() || !result.Val.getFloat().isFinite() || bytesOf(type) != sizeof(float)) return "";
    return fmt::format("({:a}f)", result.Val.getFloat().convertToFloat());
  }

  [[nodiscard]] bool takesAddress(const clang::DeclRefExpr* use) const {
    const clang::Stmt* user = program_.parent(use);
    while (llvm::isa_and_present<clang::ParenExpr>(user)) user = program_.parent(user);
    const auto* unary = llvm::dyn_cast_or_null<clang::UnaryOperator>(user);
    return unary != nullptr && unary->getOpcode() == clang::UO_AddrOf;
  }

  // The AST has no expression for the arguments of most attributes.
  void foldAttributeArguments() {
    llvm::DenseSet<unsigned> inTree;
    for (const auto* use : program_.all<clang::DeclRefExpr>()) inTree.insert(source_.span(use).begin);
    for (const auto* variable : program_.all<clang::VarDecl>())
      inTree.insert(source_.span(variable->getLocation()).begin);
    for (const auto& [declaration, span] : program_.nameReferences()) {
      const clang::VarDecl* variable = asProgramVariable(declaration);
      if (variable == nullptr || inTree.contains(span.begin)) continue;
      const std::string value = foldedValue(variable);
      source_.replace(span, value.empty() ? fmt::format("(*({})0)", pointerName(variable)) : value);
    }
  }

  void rewriteUse(const clang::DeclRefExpr* use, const clang::VarDecl* variable) {
    const Span span = source_.span(use);
    if (use->isNonOdrUse() == clang::NOUR_Unevaluated) {
      return source_.replace(span, fmt::format("(*({})0)", pointerName(variable)));
    }
    if (std::string value = foldedValue(variable); !value.empty() && !takesAddress(use))
      return source_.replace(span, std::move(value));
    const clang::VarDecl* definition = definitionOf(variable);
    if (definition == nullptr) {
      return program_.error(use->getLocation(), "'" + variable->getNameAsString() + "' is declared but never defined");
    }
    if (program_.functionAt(span.begin) == nullptr &&
        llvm::none_of(offsets_, [&](const auto& placed) { return source_.span(placed.first).contains(span); })) {
      return program_.error(
          use->getLocation(),
          "Reprise cannot store the address of a global variable in a constant one; make both global");
    }
    source_.replace(span,
                    fmt::format("(*({})(__rp_variables(__rp) + {}))", pointerName(variable), offsets_.at(definition)));
  }

  void storeBits(const llvm::APInt& bits, std::uint64_t offset) {
    if (bits.isZero()) return;
    const unsigned bytes = llvm::divideCeil(bits.getBitWidth(), 8);
    std::string& image = module_.variableImage;
    image.resize(std::max<std::size_t>(image.size(), offset + bytes));
    llvm::StoreIntToMemory(bits, reinterpret_cast<std::uint8_t*>(&image[offset]), bytes);
  }

  // False for what is not a number or a vector of numbers.
  bool storeValue(const clang::APValue& value, clang::QualType type, std::uint64_t offset) {
    if (value.isInt()) storeBits(value.getInt(), offset);
    if (value.isFloat()) storeBits(value.getFloat().bitcastToAPInt(), offset);
    if (value.isVector()) {
      const clang::QualType lane = type->castAs<clang::VectorType>()->getElementType();
      for (unsigned i = 0; i < value.getVectorLength(); ++i)
        storeValue(value.getVectorElt(i), lane, offset + i * bytesOf(lane));
    }
    return value.isInt() || value.isFloat() || value.isVector() || (value.isLValue() && value.isNullPointer());
  }

  void initialiseAggregate(const clang::InitListExpr* list, std::uint64_t offset) {
    if (const clang::ArrayType* array = context_.getAsArrayType(list->getType())) {
      for (unsigned i = 0; i < list->getNumInits(); ++i)
        initialise(list->getInit(i), offset + i * bytesOf(array->getElementType()));
    } else if (list->getType()->isUnionType()) {
      if (list->getNumInits() > 0) initialise(list->getInit(0), offset);
    } else {
      for (const auto& [field, value] : llvm::zip(list->getType()->getAsRecordDecl()->fields(), list->inits())) {
        initialise(value, offset + context_.getFieldOffset(field) / context_.getCharWidth());
      }
    }
  }

  void initialise(const clang::Expr* value, std::uint64_t offset) {
    if (value == nullptr || llvm::isa<clang::ImplicitValueInitExpr, clang::NoInitExpr>(value)) return;
    const clang::QualType type = value->getType();
    const auto* list = llvm::dyn_cast<clang::InitListExpr>(value);
    const auto* cast = llvm::dyn_cast<clang::CastExpr>(value);
    const auto* literal = llvm::dyn_cast<clang::CompoundLiteralExpr>(value->IgnoreParenImpCasts());
    clang::Expr::EvalResult result;
    if (const auto* text = llvm::dyn_cast<clang::StringLiteral>(value->IgnoreParens())) {
      for (std::uint64_t i = 0; i < std::min<std::uint64_t>(text->getByteLength(), bytesOf(type)); ++i) {
        storeBits(llvm::APInt(8, static_cast<std::uint8_t>(text->getBytes()[i])), offset + i);
      }
    } else if (list != nullptr && !type->isVectorType()) {
      const bool isAggregate = (type->isArrayType() || type->isRecordType()) && !list->isStringLiteralInit();
      isAggregate ? initialiseAggregate(list, offset)
                  : initialise(list->getNumInits() > 0 ? list->getInit(0) : nullptr, offset);
    } else if (cast != nullptr && cast->getCastKind() == clang::CK_NonAtomicToAtomic) {
      initialise(cast->getSubExpr(), offset);
    } else if (literal != nullptr && type->isRecordType()) {
      initialise(literal->getInitializer(), offset);
    } else if (literal != nullptr && type->isPointerType()) {
      program_.error(value->getExprLoc(), "Reprise cannot store the address of a compound literal; give it a name");
    } else if (!value->EvaluateAsRValue(result, context_) || !storeValue(result.Val, type, offset)) {
      const clang::QualType object = context_.getAddrSpaceQualType(valueType(type), clang::LangAS::opencl_global);
      stores_ +=
          fmt::format("*({})(__rp_variables(__rp) + {}) = {};\n", declare(program_, context_.getPointerType(object)),
                      offset, source_.locatedText(source_.span(value)));
    }
  }

  // A struct, union or enum that is defined in `span` stays.
  void replaceDeclaration(Span span, llvm::ArrayRef<const clang::Decl*> declarations) {
    std::string types;
    for (const clang::Decl* declaration : declarations) {
      const auto* tag = llvm::dyn_cast<clang::TagDecl>(declaration);
      if (tag == nullptr || !tag->isThisDeclarationADefinition()) continue;
      Span definition = source_.span(tag);
      while (source_.tokenFrom(definition.end).text.starts_with("__attribute")) {
        definition.end = source_.closing(source_.tokenFrom(source_.tokenFrom(definition.end).span.end)).span.end;
      }
      types += source_.text(definition) + "; ";
    }
    rewriteDeclaration(program_, span, declarations, [&](const clang::Decl* declaration) -> std::optional<std::string> {
      const clang::VarDecl* variable = asProgramVariable(declaration);
      if (variable == nullptr) return std::nullopt;
      return fmt::format("{}typedef {}; ", std::exchange(types, ""),
                         declare(program_, context_.getPointerType(variable->getType()), pointerName(variable)));
    });
  }

  void replaceDeclarations() {
    for (const auto* statement : program_.all<clang::DeclStmt>()) {
      if (llvm::none_of(statement->decls(), asProgramVariable)) continue;
      replaceDeclaration(source_.span(statement),
                         std::vector<const clang::Decl*>(statement->decl_begin(), statement->decl_end()));
    }
    std::map<unsigned, std::vector<const clang::Decl*>> groups;
    for (const auto* declaration : program_.all<clang::Decl>()) {
      if (declaration->getLexicalDeclContext()->isTranslationUnit() && !llvm::isa<clang::ParmVarDecl>(declaration)) {
        groups[program_.topLevelAt(source_.span(declaration->getLocation()).begin).begin].push_back(declaration);
      }
    }
    for (const auto& [begin, declarations] : groups) {
      if (llvm::any_of(declarations, asProgramVariable)) replaceDeclaration(program_.topLevelAt(begin), declarations);
    }
  }

  Program& program_;
  clang::ASTContext& context_;
  SourceText& source_;
  Module& module_;
  std::map<const clang::VarDecl*, std::uint64_t> offsets_;  // By definition.
  std::string stores_;                                      // The initialiser's statements.
};

}  // namespace

bool needsProgramVariables(const Program& program, const Lowering& lowering) {
  return !lowering.target.native.programScopeVariables &&
         llvm::any_of(program.all<clang::VarDecl>(), asProgramVariable);
}

void placeProgramVariables(Program& program, Lowering& lowering) { VariablePlacer(program, lowering.module).run(); }

}  // namespace reprise::compiler
