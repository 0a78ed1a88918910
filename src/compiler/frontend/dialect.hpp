// What the user's build options say about the language.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace reprise::compiler {

struct Dialect {
  std::uint32_t version = 120;  // As __OPENCL_C_VERSION__.
  std::string macroDirectives;  // -D and -U, as lines of source.
  std::vector<std::string> includeFolders;
  std::vector<std::string> clangFlags;  // Those that Clang takes as they are.
};

// Throws std::invalid_argument for a language other than OpenCL C, or an option that lacks its value.
Dialect readDialect(const std::vector<std::string>& options);

// The line that -D would give for NAME or NAME=VALUE.
std::string defineDirective(const std::string& definition);

}  // namespace reprise::compiler
