// The passes that emulate the features of OpenCL C 2.0, other than device enqueue, that a driver lacks.
// compiler.cpp lists them in order.
#pragma once

#include "compiler/passes/lowering.hpp"

namespace reprise::compiler {

// Afterwards, every type of a variable can be spelled.
void nameAnonymousTypes(Program& program, Lowering& lowering);

bool needsPipes(const Program& program, const Lowering& lowering);
void emulatePipes(Program& program, Lowering& lowering);

bool needsAtomics(const Program& program, const Lowering& lowering);
void emulateAtomics(Program& program, Lowering& lowering);

bool needsWorkGroupFunctions(const Program& program, const Lowering& lowering);
void emulateWorkGroupFunctions(Program& program, Lowering& lowering);

bool needsProgramVariables(const Program& program, const Lowering& lowering);
void placeProgramVariables(Program& program, Lowering& lowering);

// Clang subtracts a named and a generic pointer without converting either. This writes the conversion out.
void convertSubtractedPointers(Program& program, Lowering& lowering);

// The first rewrites expressions and the second types, including those that the first spells.
bool needsGenericPointers(const Program& program, const Lowering& lowering);
void convertGenericPointers(Program& program, Lowering& lowering);
void qualifyGenericPointers(Program& program, Lowering& lowering);

bool needsGenericWorkarounds(const Program& program, const Lowering& lowering);
void applyGenericWorkarounds(Program& program, Lowering& lowering);
void convertPointersThroughIntegers(Program& program, Lowering& lowering);

}  // namespace reprise::compiler
