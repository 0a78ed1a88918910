// Control flow. Branches are merged, and a loop is followed once, with what it changes forgotten.
#include <clang/AST/Attr.h>

#include "compiler/accesses/tracer.hpp"

namespace reprise::compiler {
namespace {

constexpr std::size_t kMostSteps = 400'000;

}  // namespace

Trace traceKernel(const Program& program, const SpinLoops& spinLoops, const clang::FunctionDecl* kernel,
                  Symbols& symbols) {
  return Tracer(program, spinLoops, symbols).run(kernel);
}

Trace Tracer::run(const clang::FunctionDecl* kernel) {
  std::vector<Value> arguments;
  for (const clang::ParmVarDecl* parameter : kernel->parameters()) {
    const clang::QualType type = parameter->getType();
    const std::uint32_t index = parameter->getFunctionScopeIndex();
    Value& value = arguments.emplace_back();
    if (type->isPointerType()) {
      value.number = symbols_.constant(0);
      if (type->getPointeeType().getAddressSpace() != clang::LangAS::opencl_local) value.targets.parameters = {index};
    } else if (isInteger(type)) {
      value.number = symbols_.leaf(TermOperation::Argument, argumentPlace(index), integerTypeOf(context_, type));
    } else {
      value.argument = argumentPlace(index);
    }
  }
  do {
    trace_ = Trace();
    targetsGrew_ = false;
    call(kernel, arguments);
  } while (targetsGrew_ && trace_.whyUnknown.empty());
  return std::move(trace_);
}

void Tracer::giveUp(std::string reason) {
  if (trace_.whyUnknown.empty()) trace_.whyUnknown = std::move(reason);
}

bool Tracer::spend(std::size_t steps) {
  steps_ += steps;
  if (steps_ > kMostSteps) giveUp("it is too large to analyse");
  return trace_.whyUnknown.empty();
}

const VariableUse& Tracer::useIn(const clang::Stmt* code) { return uses_.try_emplace(code, code).first->second; }

Tracer::Value Tracer::call(const clang::FunctionDecl* function, const std::vector<Value>& arguments) {
  Frame caller = std::exchange(frame_, Frame());
  frame_.use = &useIn(function->getBody());
  for (const auto& [parameter, value] : llvm::zip(function->parameters(), arguments)) {
    frame_.variables[parameter] = converted(value, parameter->getType());
  }
  const unsigned jumps = frame_.use->hasJumps ? 1 : 0;
  ++callDepth_;
  framesWithJumps_ += jumps;
  execute(function->getBody());
  framesWithJumps_ -= jumps;
  --callDepth_;
  const std::optional<Value> result = std::exchange(frame_, std::move(caller)).result;
  return result ? *result : anyValue(function->getReturnType());
}

void Tracer::execute(const clang::Stmt* statement) {
  if (statement == nullptr || !spend(1)) return;
  if (const auto* expression = llvm::dyn_cast<clang::Expr>(statement)) {
    evaluate(expression);
  } else if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(statement)) {
    declareVariables(declarations);
  } else if (const auto* test = llvm::dyn_cast<clang::IfStmt>(statement)) {
    branch(test->getCond(), test->getThen(), test->getElse());
  } else if (const std::optional<LoopParts> parts = loopParts(statement)) {
    executeLoop(statement, *parts);
  } else if (const auto* choice = llvm::dyn_cast<clang::SwitchStmt>(statement)) {
    executeSwitch(choice);
  } else if (const auto* label = llvm::dyn_cast<clang::SwitchCase>(statement)) {
    if (spend(frame_.atCase.size() / 8)) frame_.variables = frame_.atCase;
    execute(label->getSubStmt());
  } else if (const auto* exit = llvm::dyn_cast<clang::ReturnStmt>(statement)) {
    if (exit->getRetValue() == nullptr) return;
    const Value value = evaluate(exit->getRetValue());
    frame_.result = frame_.result ? merge(*frame_.result, value, {}) : value;
  } else if (llvm::isa<clang::CompoundStmt, clang::AttributedStmt, clang::LabelStmt, clang::NullStmt, clang::BreakStmt,
                       clang::ContinueStmt, clang::GotoStmt>(statement)) {
    for (const clang::Stmt* child : statement->children()) execute(child);
  } else {
    giveUp(llvm::isa<clang::AsmStmt>(statement) ? "it has assembly" : "it uses an extension of C");
  }
}

void Tracer::declareVariables(const clang::DeclStmt* statement) {
  for (const clang::Decl* declaration : statement->decls()) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (variable == nullptr || !variable->hasLocalStorage()) continue;
    if (variable->hasAttrs() && variable->hasAttr<clang::CleanupAttr>()) giveUp("it uses an extension of C");
    const clang::QualType type = variable->getType();
    Value value = type->isPointerType() ? outsideBuffers() : anyValue(type);
    if (variable->hasInit()) value = converted(evaluate(variable->getInit()), type);
    if (!isTracked(variable)) escape(value, "it stores a pointer in memory");
    frame_.variables[variable] = value;
  }
}

Tracer::Value Tracer::merge(const Value& whenTrue, const Value& whenFalse, Ordering ordering) {
  Value merged = whenTrue;
  merged.targets.add(whenFalse.targets);
  if (whenTrue.argument != whenFalse.argument) merged.argument.reset();
  if (whenTrue.number == whenFalse.number) return merged;
  if (whenTrue.number == nullptr || whenFalse.number == nullptr) return {nullptr, merged.targets, {}};
  TermOperation operation = TermOperation::Either;
  if (whenTrue.number == ordering.smaller && whenFalse.number == ordering.larger) operation = TermOperation::Minimum;
  if (whenTrue.number == ordering.larger && whenFalse.number == ordering.smaller) operation = TermOperation::Maximum;
  merged.number = symbols_.binary(operation, whenTrue.number, whenFalse.number);
  return merged;
}

Tracer::Value Tracer::branch(const clang::Expr* test, const clang::Stmt* whenTrue, const clang::Stmt* whenFalse) {
  inspect(evaluate(test));
  Ordering ordering;
  const auto* comparison = llvm::dyn_cast<clang::BinaryOperator>(test->IgnoreParens());
  // After a jump, two variables with one symbol may have their values from different iterations.
  if (comparison != nullptr && comparison->isRelationalOp() && !frame_.use->hasJumps) {
    ordering = {trace_.integers.lookup(comparison->getLHS()), trace_.integers.lookup(comparison->getRHS())};
    if (comparison->getOpcode() == clang::BO_GT || comparison->getOpcode() == clang::BO_GE) {
      std::swap(ordering.smaller, ordering.larger);
    }
  }
  const auto follow = [&](const clang::Stmt* code) {
    if (const auto* expression = llvm::dyn_cast_or_null<clang::Expr>(code)) return evaluate(expression);
    execute(code);
    return Value();
  };
  spend(frame_.variables.size() / 8);
  Variables other = frame_.variables;
  const Value first = follow(whenTrue);
  std::swap(other, frame_.variables);
  const Value second = follow(whenFalse);
  for (auto& [variable, value] : frame_.variables) {
    if (const auto found = other.find(variable); found != other.end()) value = merge(found->second, value, ordering);
  }
  return merge(first, second, ordering);
}

void Tracer::forgetChanged(const clang::Stmt* code) {
  for (const auto& change : useIn(code).changes) {
    const auto found = frame_.variables.find(change.first);
    if (found == frame_.variables.end()) continue;
    Value& value = found->second;
    value.number = anyValue(change.first->getType()).number;
    value.targets.add(assignedTargets_.lookup(change.first));
    value.argument.reset();
  }
}

void Tracer::executeSwitch(const clang::SwitchStmt* choice) {
  evaluate(choice->getCond());
  forgetChanged(choice->getBody());
  Variables outer = std::exchange(frame_.atCase, frame_.variables);
  execute(choice->getBody());
  frame_.variables = std::exchange(frame_.atCase, std::move(outer));
}

void Tracer::executeLoop(const clang::Stmt* loop, const LoopParts& parts) {
  if (spinLoops_.contains(loop)) return giveUp("it has a loop that may wait for other work-items");
  execute(parts.start);
  spend(frame_.variables.size() / 2);
  const Variables before = frame_.variables;
  const auto forget = [&] {
    frame_.variables = before;
    for (const clang::Stmt* part : std::array<const clang::Stmt*, 3>{parts.test, parts.body, parts.next}) {
      forgetChanged(part);
    }
  };
  ++loopDepth_;
  forget();
  const bool testsLast = llvm::isa<clang::DoStmt>(loop);
  if (!bindCounter(loop, before) && parts.test != nullptr && !testsLast) inspect(evaluate(parts.test));
  execute(parts.body);
  // A `continue` or a `break` may have left the body anywhere.
  forget();
  if (testsLast) inspect(evaluate(parts.test));
  execute(parts.next);
  forget();
  --loopDepth_;
}

bool Tracer::bindCounter(const clang::Stmt* loop, const Variables& before) {
  const std::optional<CountedLoop> counted = countedLoop(loop, context_);
  if (!counted || frame_.use->hasJumps) return false;
  const Increment& increment = counted->increment;
  const Symbol* start = before.lookup(increment.variable).number;
  if (start == nullptr || !isTracked(increment.variable) || !isInteger(counted->limit->getType())) return false;
  const IntegerType own = start->type;
  const IntegerType compared = integerTypeOf(context_, counted->limit->getType());
  if (increment.down && own.isSigned && !compared.isSigned) return false;

  const Symbol* limit = evaluate(counted->limit).number;
  const Symbol* step = increment.step != nullptr ? evaluate(increment.step).number : symbols_.constant(1);
  if (step == nullptr) return false;
  TracedLoop traced{*counted, symbols_.convert(start, compared),  limit,
                    nullptr,  symbols_.convert(step, {64, true}), {}};
  const TermOperation up = counted->inclusive ? TermOperation::UpThrough : TermOperation::UpTo;
  const TermOperation down = counted->inclusive ? TermOperation::DownThrough : TermOperation::DownTo;
  traced.counter = symbols_.make(increment.down ? down : up, compared, increment.down ? own.smallest() : own.largest(),
                                 {traced.start, traced.limit, traced.step});
  frame_.variables[increment.variable] = integer(symbols_.convert(traced.counter, own));
  if (llvm::isa<clang::ForStmt>(loop) && loopParts(loop)->next == increment.whole) {
    bindFollowers(loopParts(loop)->body, before, traced);
  }
  trace_.loops[loop] = std::move(traced);
  return true;
}

void Tracer::bindFollowers(const clang::Stmt* body, const Variables& before, TracedLoop& loop) {
  // The counter is then the number of earlier iterations.
  if (loop.counter->operation != TermOperation::UpTo || loop.start->constant() != 0 || loop.step->constant() != 1 ||
      loop.limit->constant().value_or(-1) < 0 || loop.limit->value > loop.counter->value) {
    return;
  }
  for (const auto& [variable, changes] : useIn(body).changes) {
    const std::optional<Increment> increment = changes.size() == 1 ? incrementIn(changes.front()) : std::nullopt;
    const Symbol* start = before.lookup(variable).number;
    if (!increment || increment->down || start == nullptr || !isTracked(variable)) continue;
    const clang::Stmt* around = increment->whole;
    while (around != nullptr && around != body && !loopParts(around)) around = program_.parent(around);
    clang::Expr::EvalResult size;
    if (around != body || loopParts(body) ||
        (increment->step != nullptr && !increment->step->EvaluateAsInt(size, context_))) {
      continue;
    }
    const Symbol* step =
        symbols_.constant(increment->step != nullptr ? size.Val.getInt().extOrTrunc(64).getSExtValue() : 1);
    const Symbol* times = symbols_.make(TermOperation::UpTo, kSizeType, INT64_MAX,
                                        {symbols_.constant(0), symbols_.convert(loop.limit, kSizeType), loop.step});
    const Symbol* sum =
        symbols_.binary(TermOperation::Add, symbols_.binary(TermOperation::Multiply, times, step), start);
    loop.followers.push_back({*increment, start, step, symbols_.convert(sum, start->type)});
    frame_.variables[variable] = integer(loop.followers.back().value);
  }
}

}  // namespace reprise::compiler
