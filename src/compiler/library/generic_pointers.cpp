// Generic pointers become pointers into one named address space. If the program puts only one space into them, it is
// that one. Otherwise it is `global`, which reaches all memory on a device with flat addresses; and if the program asks
// where a pointer points, the top bits say so. Those of a global address are 0, so the host sees it unchanged.
#include <fmt/format.h>

#include <map>
#include <set>

#include "compiler/analysis/address_spaces.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/library/library.hpp"

namespace reprise::compiler {
namespace {

using clang::LangAS;

struct Space {
  LangAS space;
  const char* keyword;
  const char* fence;
  unsigned tag;
};
constexpr std::array kSpaces = {
    Space{LangAS::opencl_global, "global", "CLK_GLOBAL_MEM_FENCE", 0},
    Space{LangAS::opencl_local, "local", "CLK_LOCAL_MEM_FENCE", 1},
    Space{LangAS::opencl_private, "private", "CLK_GLOBAL_MEM_FENCE", 2},
};
constexpr std::array<std::string_view, 4> kQueries = {"to_global", "to_local", "to_private", "get_fence"};

// Without the volatile copy, one CPU driver's vectoriser crashes on some tagged private addresses.
constexpr const char* kTagFunctions = R"(
size_t __rp_add_tag(size_t address, size_t tag) { volatile size_t copy = address; return copy == 0 ? 0 : copy | tag << 62; }
size_t __rp_if_tagged(size_t address, size_t tag) { return address >> 62 == tag ? address & ~0UL >> 2 : 0; }
)";

const Space& describe(LangAS space) {
  const auto* found = llvm::find_if(kSpaces, [&](const Space& known) { return known.space == space; });
  return found == kSpaces.end() ? kSpaces.back() : *found;
}

bool queriesAddressSpace(const Program& program) {
  return program.usesBuiltin([](llvm::StringRef name) { return llvm::is_contained(kQueries, std::string_view(name)); });
}

// Where generic pointers may point, with a place in the source that shows it. One that comes from an integer or from
// memory that the host can write counts as global.
std::map<LangAS, clang::SourceLocation> spacesInUse(const Program& program) {
  std::map<LangAS, clang::SourceLocation> spaces;
  for (const auto* cast : program.all<clang::CastExpr>()) {
    const bool loadedFromGlobal = cast->getCastKind() == clang::CK_LValueToRValue &&
                                  cast->getSubExpr()->getType().getAddressSpace() == LangAS::opencl_global;
    if (const auto named = namedSpaceOf(program, cast)) {
      spaces.emplace(*named, cast->getExprLoc());
    } else if (isGeneric(cast->getType()) && (loadedFromGlobal || cast->getCastKind() == clang::CK_IntegralToPointer)) {
      spaces.emplace(LangAS::opencl_global, cast->getExprLoc());
    }
  }
  for (const auto* field : program.all<clang::FieldDecl>()) {
    if (isGeneric(program.context().getBaseElementType(field->getType())))
      spaces.emplace(LangAS::opencl_global, field->getLocation());
  }
  return spaces;
}

LangAS replacementSpace(const std::map<LangAS, clang::SourceLocation>& spaces) {
  if (spaces.empty()) return LangAS::opencl_private;
  return spaces.size() == 1 ? spaces.begin()->first : LangAS::opencl_global;
}

// The pointer that `statement` dereferences, or null.
const clang::Expr* dereferencedPointer(const clang::Stmt* statement) {
  if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(statement)) {
    return unary->getOpcode() == clang::UO_Deref ? unary->getSubExpr() : nullptr;
  }
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(statement)) return element->getBase();
  if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(statement)) return member->getBase();
  const auto* lanes = llvm::dyn_cast<clang::ExtVectorElementExpr>(statement);
  return lanes != nullptr ? lanes->getBase() : nullptr;
}

class Converter {
 public:
  Converter(Program& program, LangAS space, bool mixed)
      : program_(program),
        source_(program.source()),
        space_(space),
        mixed_(mixed),
        tagged_(mixed && queriesAddressSpace(program)) {}

  void run() {
    if (tagged_) source_.insert(0, kTagFunctions);
    for (const auto* statement : program_.all<clang::Stmt>()) {
      if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(statement)) convert(cast);
      if (const auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) callBuiltin(call);
      const clang::Expr* pointer = dereferencedPointer(statement);
      if (tagged_ && pointer != nullptr && isGeneric(pointer->getType()) && !givesAddress(statement)) {
        rewrite(pointer, pointer->getType(), untagged(pointer));
      }
    }
  }

 private:
  [[nodiscard]] std::string address(const clang::Expr* pointer) const {
    return "(size_t)(" + source_.text(pointer) + ")";
  }
  [[nodiscard]] std::string untagged(const clang::Expr* pointer) const {
    return tagged_ ? "(" + address(pointer) + " & ~0UL >> 2)" : address(pointer);
  }

  void rewrite(const clang::Expr* pointer, clang::QualType type, const std::string& value) {
    source_.replace(source_.span(pointer), fmt::format("(({}){})", declare(program_, valueType(type)), value));
  }

  // As in &p->x, whose result keeps the tag.
  [[nodiscard]] bool givesAddress(const clang::Stmt* object) const {
    const clang::Stmt* user = program_.parent(object);
    while (llvm::isa_and_present<clang::ParenExpr, clang::MemberExpr>(user)) user = program_.parent(user);
    const auto* unary = llvm::dyn_cast_or_null<clang::UnaryOperator>(user);
    const auto* cast = llvm::dyn_cast_or_null<clang::CastExpr>(user);
    return (unary && unary->getOpcode() == clang::UO_AddrOf) ||
           (cast && cast->getCastKind() == clang::CK_ArrayToPointerDecay);
  }

  void convert(const clang::CastExpr* cast) {
    const clang::Expr* pointer = cast->getSubExpr();
    // Once it has a named space, (void*)0 is a null pointer constant no more.
    if (isGeneric(pointer->getType()) && cast->getType()->isPointerType() && isNull(program_, pointer)) {
      return source_.replace(source_.span(pointer), "0");
    }
    const auto named = namedSpaceOf(program_, cast);
    if (!mixed_ || !named || *named == space_) return;
    if (isGeneric(pointer->getType())) return rewrite(pointer, cast->getType(), untagged(pointer));
    rewrite(pointer, cast->getType(),
            tagged_ ? fmt::format("__rp_add_tag({}, {})", address(pointer), describe(*named).tag) : address(pointer));
  }

  void lowerQuery(const clang::CallExpr* call, bool asksFence) {
    const clang::Expr* pointer = call->getArg(0);
    while (const auto* cast = llvm::dyn_cast<clang::ImplicitCastExpr>(pointer)) {
      if (!cast->getSubExpr()->getType()->isPointerType()) break;
      pointer = cast->getSubExpr();
    }
    const bool varies = tagged_ && isGeneric(pointer->getType());
    const Space& known = describe(isGeneric(pointer->getType()) ? space_ : pointeeSpace(pointer->getType()));
    const std::string evaluated = "((void)(" + source_.text(pointer) + "), ";
    if (asksFence) {
      const Space& local = describe(LangAS::opencl_local);
      return rewrite(
          call, call->getType(),
          varies ? fmt::format("({} >> 62 == {} ? {} : {})", address(pointer), local.tag, local.fence, known.fence)
                 : evaluated + known.fence + ")");
    }
    const Space& wanted = describe(pointeeSpace(call->getType()));
    if (varies)
      return rewrite(call, call->getType(), fmt::format("__rp_if_tagged({}, {})", address(pointer), wanted.tag));
    rewrite(call, call->getType(),
            wanted.space == known.space ? "(" + source_.text(pointer) + ")" : evaluated + "(size_t)0)");
  }

  void callBuiltin(const clang::CallExpr* call) {
    const std::string_view name = program_.builtinName(call);
    if (name.empty()) return;
    if (llvm::is_contained(kQueries, name)) return lowerQuery(call, name == "get_fence");
    for (const clang::Expr* argument : call->arguments()) {
      const clang::QualType type = argument->IgnoreImpCasts()->getType();
      const clang::QualType pointer = type->isArrayType() ? program_.context().getArrayDecayedType(type) : type;
      if (!mixed_ || !isGeneric(pointer)) continue;
      if (name == "wait_group_events") {
        rewrite(argument, pointerInto(program_, pointer, LangAS::opencl_private), untagged(argument));
      } else if (tagged_) {
        rewrite(argument, pointer, untagged(argument));
      }
    }
  }

  Program& program_;
  SourceText& source_;
  LangAS space_;
  bool mixed_;
  bool tagged_;
};

// Where a qualifier of the pointee can stand: before the star, and before the parentheses that only group it.
unsigned beforeStar(const SourceText& source, clang::PointerTypeLoc pointer) {
  unsigned offset = source.span(pointer.getStarLoc()).begin;
  while (source.tokenBefore(offset).text == "(") offset = source.tokenBefore(offset).span.begin;
  return offset;
}

// Maps the start to the end of each pointer declarator that shares its specifiers with others, as in `int *a, b`.
std::map<unsigned, unsigned> listedDeclarators(const Program& program) {
  const SourceText& source = program.source();
  std::map<unsigned, std::vector<std::pair<const clang::Decl*, clang::TypeLoc>>> lists;
  for (const auto* declaration : program.all<clang::Decl>()) {
    const clang::TypeSourceInfo* type = nullptr;
    if (const auto* declarator = llvm::dyn_cast<clang::DeclaratorDecl>(declaration))
      type = declarator->getTypeSourceInfo();
    if (const auto* alias = llvm::dyn_cast<clang::TypedefDecl>(declaration)) type = alias->getTypeSourceInfo();
    if (type != nullptr)
      lists[source.span(declaration->getBeginLoc()).begin].emplace_back(declaration, type->getTypeLoc());
  }
  std::map<unsigned, unsigned> ends;
  for (const auto& [specifiers, list] : lists) {
    if (list.size() == 1) continue;
    for (const auto& [declaration, type] : list) {
      clang::PointerTypeLoc first;
      for (clang::TypeLoc part = type; part; part = part.getNextTypeLoc()) {
        if (const auto pointer = part.getAs<clang::PointerTypeLoc>()) first = pointer;
      }
      if (!first) continue;
      ends[beforeStar(source, first)] =
          std::max(source.span(declaration->getLocation()).end, source.span(type.getEndLoc()).end);
    }
  }
  return ends;
}

bool isGenericKeyword(const Token& token) { return token.text == "generic" || token.text == "__generic"; }

bool lacksGenericPointers(const Lowering& lowering) {
  return lowering.version >= 200 && !lowering.target.native.genericPointers;
}

// A driver with flat addresses cannot tell the spaces apart, and says that a pointer is in all of them.
bool needsEmulatedQueries(const Program& program, const Lowering& lowering) {
  return lowering.version >= 200 && lowering.target.native.flatAddresses && queriesAddressSpace(program);
}

}  // namespace

void convertSubtractedPointers(Program& program, Lowering& /*lowering*/) {
  for (const auto* difference : program.all<clang::BinaryOperator>()) {
    const clang::Expr* named = difference->getLHS();
    const clang::Expr* generic = difference->getRHS();
    if (isGeneric(named->getType())) std::swap(named, generic);
    if (difference->getOpcode() != clang::BO_Sub || !named->getType()->isPointerType() || isGeneric(named->getType()) ||
        !isGeneric(generic->getType())) {
      continue;
    }
    const clang::QualType converted = pointerInto(program, named->getType(), LangAS::opencl_generic);
    program.source().wrap(program.source().span(named), "((" + declare(program, converted) + ")(", "))");
  }
}

bool needsGenericPointers(const Program& program, const Lowering& lowering) {
  if (needsEmulatedQueries(program, lowering)) return true;
  return lacksGenericPointers(lowering) &&
         (queriesAddressSpace(program) || llvm::any_of(program.source().tokens(), isGenericKeyword) ||
          replacementSpace(spacesInUse(program)) != LangAS::opencl_private);
}

void convertGenericPointers(Program& program, Lowering& lowering) {
  if (!lacksGenericPointers(lowering) && !needsEmulatedQueries(program, lowering)) return;
  const auto spaces = spacesInUse(program);
  const bool mixed = spaces.size() > 1;
  if (mixed && (!lowering.target.native.flatAddresses || lowering.target.addressBits != 64)) {
    return program.error(
        spaces.rbegin()->second,
        fmt::format("this makes a generic pointer {} and another may be {}; on this device, all generic "
                    "pointers of a program must point into one address space",
                    describe(spaces.rbegin()->first).keyword, describe(spaces.begin()->first).keyword));
  }
  Converter(program, replacementSpace(spaces), mixed).run();
}

void qualifyGenericPointers(Program& program, Lowering& lowering) {
  if (!lacksGenericPointers(lowering)) return;
  SourceText& source = program.source();
  for (const Token& token : source.tokens()) {
    if (isGenericKeyword(token)) source.replace(token.span, " ");
  }
  const Space& space = describe(replacementSpace(spacesInUse(program)));
  if (space.space == LangAS::opencl_private) return;  // What the driver makes of a pointer without a space.

  std::set<unsigned> places;
  for (const clang::TypeLoc type : program.types()) {
    const auto pointer = type.getAs<clang::PointerTypeLoc>();
    if (pointer && isGeneric(pointer.getType()) && source.contains(pointer.getStarLoc()) &&
        source.original(source.span(pointer.getStarLoc())) == "*") {
      places.insert(beforeStar(source, pointer));
    }
  }
  const std::map<unsigned, unsigned> listed = listedDeclarators(program);
  for (const unsigned place : places) {
    if (const auto end = listed.find(place); end != listed.end()) {
      // A keyword would hold for the whole list.
      source.insert(place, fmt::format("(__attribute__((opencl_{})) ", space.keyword));
      source.insert(end->second, ")");
    } else {
      source.insert(place, fmt::format(" {} ", space.keyword));
    }
  }
}

}  // namespace reprise::compiler
