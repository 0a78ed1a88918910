// The transformations, one to a file. compiler.cpp lists them in order.
#pragma once

#include "compiler/passes/lowering.hpp"

namespace reprise::compiler {

// Reports what Clang accepts but the specification forbids. It sees the first parse of each unit.
void checkBlocks(const Program& program);

void describeKernels(Program& program, Lowering& lowering);
void renameOverloads(Program& program, Lowering& lowering);
void retargetConstantPointers(Program& program, Lowering& lowering);

// After these three, a block or a static variable depends on its enclosing function only through captures, so it can
// move to file scope.
void foldOuterReferences(Program& program, Lowering& lowering);
void hoistTypes(Program& program, Lowering& lowering);
void hoistStaticVariables(Program& program, Lowering& lowering);

// A block in a kernel may have local variables, which the function that it becomes may not.
void detachBlockLocals(Program& program, Lowering& lowering);

void assignOpaqueSlots(Program& program, Lowering& lowering);
void addOpaqueSelectors(Program& program, Lowering& lowering);
bool hasBlocks(const Program& program, const Lowering& lowering);
void liftBlocks(Program& program, Lowering& lowering);
bool usesDeviceRuntime(const Program& program, const Lowering& lowering);
void lowerDeviceRuntime(Program& program, Lowering& lowering);

void defineKernelEntries(Program& program, Lowering& lowering);
void placeLocalVariables(Program& program, Lowering& lowering);
void deferPrintf(Program& program, Lowering& lowering);
void checkRecursion(Program& program, Lowering& lowering);
// Fills in each entry's argument layout and what it does. The optimisations change neither.
void analyseEntries(Program& program, Lowering& lowering);
void summariseAccesses(Program& program, Lowering& lowering);

// These only make an entry faster. The first copies kernels' bodies, so it precedes those that edit them.
void defineElementFunctions(Program& program, Lowering& lowering);
void inlineBarrierCalls(Program& program, Lowering& lowering);
void cutIntoRegions(Program& program, Lowering& lowering);
void deferFinalStores(Program& program, Lowering& lowering);

// Completes the module from the last parse.
void emitModule(Program& program, Lowering& lowering);

}  // namespace reprise::compiler
