// Names that passes write into the text, and that analyses and later passes recognise.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace reprise::compiler {

// Starts every generated name. Generated functions, types and variables are treated like the user's: they are
// analysed, given the context and the module's prefix, and dropped if no entry reaches them.
constexpr llvm::StringLiteral kReservedPrefix = "__rp_";
// A kernel without parameters that initialises program-scope variables. The host can create it, but it is no entry.
constexpr llvm::StringLiteral kInitialiserKernel = "__rp_initialise";
// Prints the values of a deferred printf call. Only the executor calls it.
constexpr llvm::StringLiteral kReprintFunction = "__rp_reprint";
// An entry function's pointer to its argument struct.
constexpr llvm::StringLiteral kArgumentsParameter = "__rp_arguments";
// The function that replaces a call of enqueue_kernel or enqueue_marker, and its parameter for the wait list's length.
constexpr llvm::StringLiteral kLaunchFunctionPrefix = "__rp_enqueue_";
constexpr llvm::StringLiteral kWaitCountParameter = "__rp_wait_count";

}  // namespace reprise::compiler
