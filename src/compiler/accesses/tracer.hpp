// The abstract interpreter behind trace.hpp. Its parts are in trace_statements.cpp, trace_expressions.cpp,
// trace_memory.cpp and trace_builtins.cpp.
#pragma once

#include "compiler/accesses/trace.hpp"

namespace reprise::compiler {

class Tracer {
 public:
  Tracer(const Program& program, const SpinLoops& spinLoops, Symbols& symbols)
      : program_(program), context_(program.context()), spinLoops_(spinLoops), symbols_(symbols) {}

  Trace run(const clang::FunctionDecl* kernel);

 private:
  // Where a pointer may point. With neither field set, that is outside every buffer.
  struct Targets {
    ParameterSet parameters;
    const char* whyUnknown = nullptr;

    // Returns whether that added any.
    bool add(const Targets& others);
  };

  struct Value {
    const Symbol* number = nullptr;  // An integer, or a pointer's offset in bytes. Null for any other type.
    Targets targets;
    std::optional<std::int64_t> argument;  // The argumentPlace() of a struct or a vector that the host has set.
  };

  // What an lvalue stands for.
  struct Place {
    const clang::VarDecl* variable = nullptr;  // Null if it is reached through `address`.
    std::optional<std::int64_t> argument;
    Value address;
    clang::QualType type;  // Of what is accessed, which for a vector's lanes is the vector.
    const clang::Expr* element = nullptr;
    clang::QualType elementType;
    const Symbol* elementOffset = nullptr;
    bool isPart = false;
    bool isLanes = false;
  };

  using Variables = llvm::DenseMap<const clang::VarDecl*, Value>;

  struct Frame {
    const VariableUse* use = nullptr;
    Variables variables;
    Variables atCase;  // What holds at each label of the innermost switch.
    std::optional<Value> result;
  };

  // A test that holds only if `smaller` <= `larger`, and fails only if `smaller` >= `larger`.
  struct Ordering {
    const Symbol* smaller = nullptr;
    const Symbol* larger = nullptr;
  };

  // Statements.
  Value call(const clang::FunctionDecl* function, const std::vector<Value>& arguments);
  void execute(const clang::Stmt* statement);
  void declareVariables(const clang::DeclStmt* statement);
  void executeLoop(const clang::Stmt* loop, const LoopParts& parts);
  bool bindCounter(const clang::Stmt* loop, const Variables& before);
  void bindFollowers(const clang::Stmt* body, const Variables& before, TracedLoop& loop);
  void executeSwitch(const clang::SwitchStmt* choice);
  // Evaluates `test`, and then either alternative, which may be null.
  Value branch(const clang::Expr* test, const clang::Stmt* whenTrue, const clang::Stmt* whenFalse);
  Value merge(const Value& whenTrue, const Value& whenFalse, Ordering ordering);
  // Makes the variables that `code` changes hold whatever it may assign.
  void forgetChanged(const clang::Stmt* code);
  const VariableUse& useIn(const clang::Stmt* code);
  void giveUp(std::string reason);
  bool spend(std::size_t steps);

  // Expressions.
  Value evaluate(const clang::Expr* expression);
  Value evaluateByKind(const clang::Expr* expression);
  Value evaluateCast(const clang::CastExpr* cast);
  Value evaluateUnary(const clang::UnaryOperator* unary);
  Value evaluateBinary(const clang::BinaryOperator* binary);
  Value evaluateAssignment(const clang::BinaryOperator* assignment);
  Value evaluateCall(const clang::CallExpr* expression);
  Value arithmetic(clang::BinaryOperatorKind kind, const Value& left, clang::QualType leftType, const Value& right,
                   clang::QualType resultType);
  Value converted(const Value& value, clang::QualType type);
  Value anyValue(clang::QualType type);
  [[nodiscard]] bool isInteger(clang::QualType type) const;
  static Value integer(const Symbol* number) { return {number, {}, {}}; }

  // Memory.
  Place locate(const clang::Expr* object);
  Place locateMember(const clang::MemberExpr* member);
  Place locateLanes(const clang::Expr* vector, const clang::Expr* lanes);
  Place pointee(const Value& pointer, clang::QualType type, const clang::Expr* element);
  Value addressOf(const clang::Expr* object);
  Value load(const Place& place, clang::QualType type);
  void store(const Place& place, const Value& value, const clang::Expr* writer);
  void noteAccess(const Place& place, std::uint64_t bytes, bool reads, const clang::Expr* writer);
  Value advanced(Value pointer, const Symbol* count, std::int64_t stride);
  Value outsideBuffers() { return integer(symbols_.any()); }
  void inspect(const Value& value);
  void escape(const Value& value, const char* reason);
  [[nodiscard]] bool isTracked(const clang::VarDecl* variable) const;
  [[nodiscard]] std::int64_t sizeOf(clang::QualType type) const;

  // Built-in functions.
  Value callBuiltin(const clang::CallExpr* expression, const std::vector<Value>& arguments);
  const Symbol* workItemValue(llvm::StringRef name, const std::vector<Value>& arguments);
  const Symbol* integerFunction(llvm::StringRef name, const std::vector<Value>& arguments);
  // Returns false for a function that it does not know.
  bool noteBuiltinAccesses(llvm::StringRef name, const clang::CallExpr* expression,
                           const std::vector<Value>& arguments);

  const Program& program_;
  const clang::ASTContext& context_;
  const SpinLoops& spinLoops_;
  Symbols& symbols_;
  Trace trace_;
  Frame frame_;
  unsigned callDepth_ = 0;
  unsigned loopDepth_ = 0;
  unsigned framesWithJumps_ = 0;
  std::size_t steps_ = 0;
  std::map<const clang::Stmt*, VariableUse> uses_;
  // The targets that assignments have added to each pointer. A loop may carry them back, so the kernel is traced again
  // until they stop growing.
  llvm::DenseMap<const clang::VarDecl*, Targets> assignedTargets_;
  bool targetsGrew_ = false;
};

}  // namespace reprise::compiler
