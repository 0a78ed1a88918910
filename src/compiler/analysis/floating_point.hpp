// Operations whose rounding a driver's compiler may choose differently when it sees them in other surroundings.
#pragma once

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

// An arithmetic operator on floating-point values, or a built-in that computes one. Loads, stores, comparisons and
// conversions are none.
bool isFloatArithmetic(const Program& program, const clang::Stmt* statement);

// A built-in that may approximate its result, such as rsqrt or native_sin.
bool isInexactCall(const Program& program, const clang::CallExpr* call);

// A conversion of an integer that is not a constant, or a built-in such as convert_float or pown that is given one.
bool makesFloatOfInteger(const Program& program, const clang::Stmt* statement);

}  // namespace reprise::compiler
