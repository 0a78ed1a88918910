// The source-to-source compiler. Only the `reprise` executable links it.
#pragma once

#include "module/compile_request.hpp"

namespace reprise::compiler {

// Faults in the user's program are reported in the result. Relative includes start from the working directory.
CompileResult compile(const CompileRequest& request);

}  // namespace reprise::compiler
