#pragma once

#include "module/compile_request.hpp"

namespace reprise::runtime {

// Asks the disk cache, and then the compiler in a child process. Throws driver::Error(CL_BUILD_PROGRAM_FAILURE) if
// that gives no answer: if it is missing, crashes or overruns REPRISE_COMPILE_SECONDS.
CompileResult runCompiler(const CompileRequest& request);

// Changes whenever the compiler is rebuilt or upgraded.
std::string compilerStamp();

}  // namespace reprise::runtime
