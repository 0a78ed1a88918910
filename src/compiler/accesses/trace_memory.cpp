// Objects: where they are, and what loading and storing them does. Only variables whose address is never taken keep
// their values; a pointer that comes from anywhere else is unknown.
#include "compiler/accesses/tracer.hpp"

namespace reprise::compiler {
namespace {

bool mayBeInBuffer(clang::QualType object) {
  return object.getAddressSpace() != clang::LangAS::opencl_local &&
         object.getAddressSpace() != clang::LangAS::opencl_private;
}

}  // namespace

bool Tracer::Targets::add(const Targets& others) {
  bool grew = whyUnknown == nullptr && others.whyUnknown != nullptr;
  if (grew) whyUnknown = others.whyUnknown;
  for (const std::uint32_t parameter : others.parameters) {
    if (llvm::is_contained(parameters, parameter)) continue;
    parameters.push_back(parameter);
    grew = true;
  }
  return grew;
}

bool Tracer::isTracked(const clang::VarDecl* variable) const {
  return variable->hasLocalStorage() && !frame_.use->addressTaken.contains(variable);
}

std::int64_t Tracer::sizeOf(clang::QualType type) const {
  return type->isIncompleteType() ? 1 : context_.getTypeSizeInChars(type).getQuantity();
}

void Tracer::inspect(const Value& value) {
  trace_.inspected.insert(value.targets.parameters.begin(), value.targets.parameters.end());
}

void Tracer::escape(const Value& value, const char* reason) {
  if (!value.targets.parameters.empty()) giveUp(reason);
}

Tracer::Value Tracer::advanced(Value pointer, const Symbol* count, std::int64_t stride) {
  const Symbol* elements = count != nullptr ? symbols_.convert(count, kSizeType) : symbols_.any();
  const Symbol* bytes = symbols_.binary(TermOperation::Multiply, elements, symbols_.constant(stride));
  pointer.number = symbols_.binary(TermOperation::Add, pointer.number, bytes);
  return pointer;
}

Tracer::Place Tracer::pointee(const Value& pointer, clang::QualType type, const clang::Expr* element) {
  Place place;
  place.address = pointer;
  place.type = place.elementType = type;
  place.element = callDepth_ == 1 ? element : nullptr;
  place.elementOffset = pointer.number;
  return place;
}

Tracer::Place Tracer::locateMember(const clang::MemberExpr* member) {
  const clang::Expr* base = member->getBase();
  Place place = member->isArrow() ? pointee(evaluate(base), base->getType()->getPointeeType(), member) : locate(base);
  const std::int64_t offset = context_.getFieldOffset(member->getMemberDecl()) / context_.getCharWidth();
  place.address = advanced(place.address, symbols_.constant(offset), 1);
  if (place.argument) *place.argument += offset;
  place.type = member->getType();
  place.isPart = true;
  return place;
}

Tracer::Place Tracer::locateLanes(const clang::Expr* vector, const clang::Expr* lanes) {
  const clang::QualType type = vector->getType();
  Place place = type->isPointerType() ? pointee(evaluate(vector), type->getPointeeType(), nullptr) : locate(vector);
  llvm::SmallVector<std::uint32_t> indices;
  if (const auto* named = llvm::dyn_cast<clang::ExtVectorElementExpr>(lanes)) named->getEncodedElementAccess(indices);
  if (place.argument && indices.size() == 1) {
    *place.argument += indices.front() * sizeOf(lanes->getType());
  } else {
    place.argument.reset();
  }
  place.isPart = place.isLanes = true;
  return place;
}

Tracer::Place Tracer::locate(const clang::Expr* object) {
  object = object->IgnoreParens();
  const clang::QualType type = object->getType();
  if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(object)) return locateMember(member);
  if (const auto* lanes = llvm::dyn_cast<clang::ExtVectorElementExpr>(object))
    return locateLanes(lanes->getBase(), lanes);
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(object)) {
    const Value index = evaluate(element->getIdx());
    if (!element->getBase()->getType()->isPointerType()) return locateLanes(element->getBase(), element);
    return pointee(advanced(evaluate(element->getBase()), index.number, sizeOf(type)), type, element);
  }
  if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(object);
      unary && unary->getOpcode() == clang::UO_Deref) {
    return pointee(evaluate(unary->getSubExpr()), type, unary);
  }

  Place place = pointee(outsideBuffers(), type, nullptr);
  const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(object);
  if (const auto* variable = use != nullptr ? llvm::dyn_cast<clang::VarDecl>(use->getDecl()) : nullptr) {
    const bool isFixed = type.getAddressSpace() == clang::LangAS::opencl_constant || type.isConstant(context_);
    if (!variable->hasLocalStorage() && !isFixed) giveUp("it uses a program-scope variable");
    place.variable = variable;
    if (isTracked(variable) && !frame_.use->changes.contains(variable)) {
      place.argument = frame_.variables.lookup(variable).argument;
    }
  } else if (const auto* literal = llvm::dyn_cast<clang::CompoundLiteralExpr>(object)) {
    escape(evaluate(literal->getInitializer()), "it stores a pointer in memory");
  } else if (!object->isGLValue()) {
    evaluate(object);
  } else if (!llvm::isa<clang::StringLiteral>(object)) {
    giveUp("it uses an extension of C");
  }
  return place;
}

Tracer::Value Tracer::addressOf(const clang::Expr* object) {
  const Place place = locate(object);
  if (place.isLanes) giveUp("it takes the address of a vector's lane");
  return place.address;
}

void Tracer::noteAccess(const Place& place, std::uint64_t bytes, bool reads, const clang::Expr* writer) {
  const Targets& targets = place.address.targets;
  if (targets.whyUnknown != nullptr && mayBeInBuffer(place.elementType)) giveUp(targets.whyUnknown);
  if (targets.parameters.empty()) return;
  if (bytes > INT32_MAX) return giveUp("it is too large to analyse");
  const bool isVolatile = place.type.isVolatileQualified();
  trace_.usesVolatile |= isVolatile;
  if (isVolatile && framesWithJumps_ > 0) giveUp("it has a loop that may wait for other work-items");
  trace_.accesses.push_back({targets.parameters, place.address.number, static_cast<std::uint32_t>(bytes), reads, writer,
                             place.element, place.elementType, place.elementOffset, place.isPart, loopDepth_});
}

Tracer::Value Tracer::load(const Place& place, clang::QualType type) {
  noteAccess(place, sizeOf(place.type), true, nullptr);
  if (place.argument && isInteger(type)) {
    return integer(symbols_.leaf(TermOperation::Argument, *place.argument, integerTypeOf(context_, type)));
  }
  if (place.argument && !type->isPointerType()) return {nullptr, {}, place.argument};
  if (place.variable == nullptr || place.isPart || !isTracked(place.variable)) return anyValue(type);
  const auto found = frame_.variables.find(place.variable);
  if (found == frame_.variables.end() || found->second.number == nullptr) return anyValue(type);
  if (!frame_.use->hasJumps || !frame_.use->changes.contains(place.variable)) return found->second;
  // Any of the assignments may have been the last.
  Value value{anyValue(type).number, found->second.targets, {}};
  value.targets.add(assignedTargets_.lookup(place.variable));
  return value;
}

void Tracer::store(const Place& place, const Value& value, const clang::Expr* writer) {
  // A driver may store a lane by loading and storing its vector.
  noteAccess(place, sizeOf(place.type), place.isLanes, writer);
  if (place.variable == nullptr || place.isPart || !isTracked(place.variable)) {
    return escape(value, "it stores a pointer in memory");
  }
  Value& held = frame_.variables[place.variable];
  if (Targets(held.targets).add(value.targets)) {
    Targets added{{}, value.targets.whyUnknown};
    llvm::copy_if(value.targets.parameters, std::back_inserter(added.parameters),
                  [&](std::uint32_t parameter) { return !llvm::is_contained(held.targets.parameters, parameter); });
    targetsGrew_ |= assignedTargets_[place.variable].add(added);
  }
  if (!frame_.use->hasJumps) held = {value.number, value.targets, {}};
}

}  // namespace reprise::compiler
