// Sets Clang up for one run over one text.
#pragma once

#include <llvm/Support/raw_ostream.h>

#include <memory>
#include <string>
#include <vector>

#include "compiler/frontend/dialect.hpp"
#include "module/compile_request.hpp"

namespace clang {
class ASTContext;
class CompilerInstance;
class Preprocessor;
}  // namespace clang

namespace reprise::compiler {

// Files in this folder exist only in memory.
inline const std::string kMemoryFolder = "/<reprise>/";

struct ClangInput {
  SourceFile main;
  std::vector<SourceFile> preludes;    // Read in order, after the OpenCL header and before `main`.
  std::vector<SourceFile> headers;     // Found by #include before any file on disk.
  std::vector<SourceFile> savedFiles;  // They hide the files of the same names on disk.
  bool readsDisk = true;
};

// The folder of the program's own text: the working folder, unless its name is a path.
std::string folderOf(const SourceFile& main);

class ClangInstance {
 public:
  // Diagnostics are appended to `log`.
  ClangInstance(const ClangInput& input, const Dialect& dialect, const CompileTarget& target, std::string& log);
  ClangInstance(const ClangInstance&) = delete;
  ClangInstance& operator=(const ClangInstance&) = delete;
  ~ClangInstance();

  // Use one or the other.
  clang::Preprocessor& preprocessor();
  clang::ASTContext& parse();

 private:
  llvm::raw_string_ostream log_;
  std::unique_ptr<clang::CompilerInstance> clang_;
};

}  // namespace reprise::compiler
