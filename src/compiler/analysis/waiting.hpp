// Work-items that synchronise without a barrier. No standard promises that it works, but on real devices it does.
#pragma once

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

// Whether the loop polls memory, and so may end only if other work-items run beside this one.
bool mayWaitForOthers(const Program& program, const clang::Stmt* loop);

// Whether a call of the function can reach a memory fence.
bool callsFence(const Program& program, const clang::FunctionDecl* function);

}  // namespace reprise::compiler
