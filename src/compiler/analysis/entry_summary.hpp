// Bottom-up function summaries: what an entry does, as far as the executor must know. The answers are conservative.
#pragma once

#include <map>
#include <optional>

#include "compiler/analysis/spin_loops.hpp"
#include "module/module.hpp"

namespace reprise::compiler {

class EntryAnalysis {
 public:
  explicit EntryAnalysis(const Program& program);

  // Sets the fields of `entry` from `cooperative` on.
  void describe(const clang::FunctionDecl* function, Entry& entry);

 private:
  // Only the fields that describe() sets.
  const Entry& summaryOf(const clang::FunctionDecl* function);
  void scan(const clang::Stmt* statement, Entry& summary);
  void scanCall(const clang::CallExpr* call, Entry& summary);

  const Program& program_;
  SpinLoops spinLoops_;
  MayRun fences_;
  std::map<const clang::FunctionDecl*, Entry> summaries_;
};

}  // namespace reprise::compiler
