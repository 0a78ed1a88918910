// Expands the user's macros and includes, and keeps lines, columns and pragmas.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "compiler/frontend/dialect.hpp"
#include "module/compile_request.hpp"

namespace reprise::compiler {

struct Preprocessed {
  bool success = false;
  std::string text;  // Macros with driver-defined values, such as CLK_FILTER_LINEAR, are left unexpanded.
  std::set<std::string> testedFeatures;  // The __opencl_c_* macros that the program looked at.
  // As in CompileResult.
  std::vector<SourceFile> includedFiles;
  std::vector<std::string> absentFiles;
  std::string unlikeDriver;
};

Preprocessed preprocess(const SourceUnit& unit, const Dialect& dialect, const CompileRequest& request,
                        std::string& log);

}  // namespace reprise::compiler
