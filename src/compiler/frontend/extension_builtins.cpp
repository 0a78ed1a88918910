#include "compiler/frontend/extension_builtins.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include "compiler/frontend/preprocess.hpp"

namespace reprise::compiler {
namespace {

constexpr const char* kFullHeader =
#include "embedded/opencl-c.h.inc"
    ;

// The text of the header as one line, with the declarations for this target only.
std::string preprocessFullHeader(const Dialect& dialect, const CompileTarget& target) {
  CompileRequest request;
  request.target = target;
  std::string log;
  const std::string text =
      preprocess({{"<reprise>", kFullHeader}, {}, {}}, {dialect.version, {}, {}, {}}, request, log).text;
  std::string joined;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    if (!line.starts_with("#")) joined += line.trim().str() + " ";
  }
  return joined;
}

// In a prototype, the first word before a parenthesis that does not start an attribute.
llvm::StringRef declaredFunction(llvm::StringRef declaration) {
  for (auto open = declaration.find('('); open != llvm::StringRef::npos; open = declaration.find('(', open + 1)) {
    const llvm::StringRef before = declaration.take_front(open).rtrim();
    const llvm::StringRef word = before.substr(before.find_last_of(" *()") + 1);
    if (!word.empty() && word != "__attribute__") return word;
  }
  return {};
}

}  // namespace

std::string declareBuiltins(const Program& program, const Dialect& dialect, const CompileTarget& target) {
  llvm::StringSet<> words;
  for (const Token& token : program.source().tokens()) words.insert(token.text);
  words.erase("");
  const std::string header = preprocessFullHeader(dialect, target);
  std::string declarations = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
  for (const llvm::StringRef declaration : llvm::split(header, ';')) {
    if (words.contains(declaredFunction(declaration))) declarations += declaration.str() + ";\n";
  }
  return declarations + "#pragma OPENCL EXTENSION cl_khr_fp16 : disable\n";
}

}  // namespace reprise::compiler
