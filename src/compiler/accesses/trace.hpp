// Runs a kernel on symbols in place of values, with every call followed, and notes each access to a buffer.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include "compiler/accesses/symbols.hpp"
#include "compiler/accesses/variables.hpp"
#include "compiler/analysis/spin_loops.hpp"

namespace reprise::compiler {

using ParameterSet = llvm::SmallVector<std::uint32_t, 2>;

struct TracedAccess {
  ParameterSet parameters;  // It goes through one of these.
  const Symbol* offset = nullptr;
  std::uint32_t bytes = 0;
  bool reads = false;
  const clang::Expr* writer = nullptr;  // The assignment or the call. Null if it only reads.
  // The `p[i]`, `*p` or `p->m` in the kernel's own body that it lies in, or null. For `p->m` the rest describes `*p`.
  const clang::Expr* element = nullptr;
  clang::QualType elementType;
  const Symbol* elementOffset = nullptr;
  bool isPartOfElement = false;
  unsigned loopDepth = 0;
};

// A variable that grows by a constant, at most once in each iteration of a counted loop.
struct Follower {
  Increment increment;
  const Symbol* start = nullptr;
  const Symbol* step = nullptr;
  const Symbol* value = nullptr;  // At the start of an iteration.
};

struct TracedLoop {
  CountedLoop syntax;
  const Symbol* start = nullptr;  // These three have the type of the comparison.
  const Symbol* limit = nullptr;
  const Symbol* counter = nullptr;
  const Symbol* step = nullptr;
  std::vector<Follower> followers;
};

struct Trace {
  std::string whyUnknown;                   // If it is set, the rest is incomplete.
  std::vector<TracedAccess> accesses;       // In the order of one pass through the code.
  llvm::DenseSet<std::uint32_t> inspected;  // Parameters whose addresses are tested, compared or subtracted.
  llvm::DenseMap<const clang::Expr*, const Symbol*> integers;
  llvm::DenseMap<const clang::Stmt*, TracedLoop> loops;
  bool usesAtomics = false;
  bool usesVolatile = false;
  bool calleeAsksForIds = false;
};

// `type` is an integer type of at most 64 bits.
IntegerType integerTypeOf(const clang::ASTContext& context, clang::QualType type);

// Whether it calls get_global_id or one of its like.
bool asksForIds(const Program& program, const clang::Stmt* statement);

Trace traceKernel(const Program& program, const SpinLoops& spinLoops, const clang::FunctionDecl* kernel,
                  Symbols& symbols);

}  // namespace reprise::compiler
