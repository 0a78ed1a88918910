// Records what a program's #include directives depend on, besides the files that they read.
#pragma once

#include <clang/Lex/Preprocessor.h>

#include "compiler/frontend/preprocess.hpp"

namespace reprise::compiler {

// While `preprocessor` runs, fills in `absentFiles`, and `unlikeDriver` if the order of the folders is unknown and
// matters. `ownFolder` is that of the program's text, and `optionFolders` come from -I.
void trackIncludes(clang::Preprocessor& preprocessor, std::string ownFolder, std::vector<std::string> optionFolders,
                   IncludeOrder order, Preprocessed& result);

// The files from disk that `sources` has loaded, sorted by name.
std::vector<SourceFile> filesFromDisk(const clang::SourceManager& sources);

}  // namespace reprise::compiler
