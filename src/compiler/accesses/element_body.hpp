// A copy of a kernel's body that does one element's work, and asks for no ids.
#pragma once

#include "compiler/accesses/operands.hpp"

namespace reprise::compiler {

// What the copy uses besides the kernel's parameters.
constexpr const char* kIndexParameter = "__rp_index";
constexpr const char* kElementsParameter = "__rp_elements";
constexpr const char* kOnceParameter = "__rp_once";  // A bool that starts as true.

struct ElementBody {
  std::string whyNone;
  std::string text;
};

// `unedited` is the program's text as it was parsed.
ElementBody copyForOneElement(const Program& program, const SourceText& unedited, const clang::FunctionDecl* kernel,
                              const Trace& trace, const Coverage& coverage, const Operands& operands);

}  // namespace reprise::compiler
