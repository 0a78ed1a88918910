// Work-items that synchronise by polling memory. No standard promises that it works, but on real devices it does.
#pragma once

#include "compiler/analysis/calls.hpp"

namespace reprise::compiler {

class SpinLoops {
 public:
  explicit SpinLoops(const Program& program);

  // Whether the loop polls memory, and so may end only if other work-items run beside this one.
  [[nodiscard]] bool contains(const clang::Stmt* loop) const;

 private:
  MayRun polls_;
  MayRun retries_;
};

}  // namespace reprise::compiler
