#include "compiler/frontend/preprocess.hpp"

#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/TokenConcatenation.h>

#include <memory>

#include "compiler/frontend/clang_instance.hpp"
#include "compiler/frontend/include_tracker.hpp"
#include "compiler/frontend/source_text.hpp"

namespace reprise::compiler {
namespace {

constexpr llvm::StringLiteral kEndOfHeader = "__rp_end_of_header";
constexpr llvm::StringLiteral kFeaturePrefix = "__opencl_c_";

class TokenPrinter {
 public:
  explicit TokenPrinter(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor), spacing_(preprocessor) {
    previous_.startToken();
    beforePrevious_.startToken();
  }

  void print(const clang::Token& token) {
    const unsigned column = moveTo(token.getLocation());
    const std::size_t used = text_.size() - lineStart_;
    if (used + 1 < column) {
      text_.append(column - 1 - used, ' ');
    } else if (used > 0 && (token.hasLeadingSpace() || spacing_.AvoidConcat(beforePrevious_, previous_, token))) {
      text_ += ' ';
    }
    // Passes match brackets by their text, so a digraph such as <% is printed in its usual form.
    const char* punctuator = clang::tok::getPunctuatorSpelling(token.getKind());
    text_ += punctuator != nullptr ? punctuator : preprocessor_.getSpelling(token);
    beforePrevious_ = std::exchange(previous_, token);
  }

  void printPragma(clang::SourceLocation location, const std::string& words) {
    if (text_.size() > lineStart_) endLine();
    moveTo(location);
    text_ += "#pragma" + words;
    endLine();
  }

  [[nodiscard]] std::string text() const { return text_ + "\n"; }

 private:
  void endLine() {
    text_ += '\n';
    lineStart_ = text_.size();
    ++line_;
  }

  // Returns the location's column.
  unsigned moveTo(clang::SourceLocation location) {
    constexpr unsigned kMaxBlankLines = 4;
    const clang::PresumedLoc place = preprocessor_.getSourceManager().getPresumedLoc(location);
    llvm::StringRef file = place.getFilename();
    file.consume_front(kMemoryFolder);
    if (text_.empty() || file != file_ || place.getLine() < line_ || place.getLine() > line_ + kMaxBlankLines) {
      file_ = file;
      line_ = place.getLine();
      text_ += lineDirective({file_, line_});
      lineStart_ = text_.size();
    }
    while (line_ < place.getLine()) endLine();
    return place.getColumn();
  }

  clang::Preprocessor& preprocessor_;
  clang::TokenConcatenation spacing_;
  clang::Token previous_{};
  clang::Token beforePrevious_{};
  std::string text_;
  std::size_t lineStart_ = 0;
  std::string file_;
  unsigned line_ = 0;
};

// Copies pragmas with their macros expanded, as `#pragma unroll FACTOR` needs.
class PragmaCopier : public clang::PragmaHandler {
 public:
  PragmaCopier(TokenPrinter& printer, std::string space) : printer_(printer), space_(std::move(space)) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& token) override {
    const std::string first = token.is(clang::tok::eod) ? "" : preprocessor.getSpelling(token);
    const bool expands = first != "OPENCL" && first != "STDC";
    std::string words = space_;
    while (token.isNot(clang::tok::eod)) {
      words += " " + preprocessor.getSpelling(token);
      expands ? preprocessor.Lex(token) : preprocessor.LexUnexpandedToken(token);
    }
    // An extension that stays enabled changes no valid program, and the code that follows the user's may need it.
    const bool disablesExtension = words.starts_with(" OPENCL EXTENSION") && words.ends_with(" disable");
    if (!disablesExtension && preprocessor.isMacroDefined(kEndOfHeader)) printer_.printPragma(introducer.Loc, words);
  }

 private:
  TokenPrinter& printer_;
  std::string space_;
};

// Notes the feature macros that a program tests, and the built-in macros whose value only the driver knows.
class MacroWatcher : public clang::PPCallbacks {
 public:
  explicit MacroWatcher(Preprocessed& result) : result_(result) {}

  void Ifdef(clang::SourceLocation, const clang::Token& name, const clang::MacroDefinition&) override { note(name); }
  void Ifndef(clang::SourceLocation, const clang::Token& name, const clang::MacroDefinition&) override { note(name); }
  void Defined(const clang::Token& name, const clang::MacroDefinition&, clang::SourceRange) override { note(name); }
  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro, clang::SourceRange,
                    const clang::MacroArgs*) override {
    note(name);
    const llvm::StringRef word = name.getIdentifierInfo()->getName();
    const bool isPortable = word == "__LINE__" || word == "__COUNTER__" || word == "_Pragma" || word == "__has_include";
    if (macro.getMacroInfo()->isBuiltinMacro() && !isPortable) {
      result_.unlikeDriver = "the program uses " + word.str() + ", whose value only the driver knows";
    }
  }

 private:
  void note(const clang::Token& token) {
    const llvm::StringRef name = token.getIdentifierInfo()->getName();
    if (name.starts_with(kFeaturePrefix)) result_.testedFeatures.insert(name.str());
  }

  Preprocessed& result_;
};

// Header macros that stay unexpanded, since their values are the driver's choice. Those of device enqueue are expanded:
// the specification fixes their values, and a driver without the feature may lack them.
bool isLeftToDriver(llvm::StringRef name) {
  const auto startsWithAny = [&](std::initializer_list<llvm::StringRef> prefixes) {
    return llvm::any_of(prefixes, [&](llvm::StringRef prefix) { return name.starts_with(prefix); });
  };
  if (startsWithAny({"CLK_SUCCESS", "CLK_ENQUEUE_", "CLK_INVALID_", "CLK_DEVICE_", "CLK_EVENT_", "CLK_OUT_OF_",
                     "CLK_NULL_QUEUE", "CLK_PROFILING_"})) {
    return false;
  }
  return startsWithAny({"CLK_", "as_", "NULL", "NAN", "INFINITY", "HUGE_VAL", "FP_ILOGB"});
}

// These describe Clang's target, which is not the device.
bool describesTarget(llvm::StringRef name, const Dialect& dialect) {
  if (name.starts_with(kFeaturePrefix)) return dialect.version != 200;
  return name.starts_with("cl_") || name.starts_with("__cl_clang") || name.starts_with("__SPIR") ||
         name == "__IMAGE_SUPPORT__";
}

void adjustHeaderMacros(clang::Preprocessor& preprocessor, const Dialect& dialect) {
  std::vector<llvm::StringRef> names;
  for (const auto& macro : preprocessor.macros()) names.push_back(macro.first->getName());
  for (const llvm::StringRef name : names) {
    clang::IdentifierInfo* identifier = preprocessor.getIdentifierInfo(name);
    clang::MacroInfo* macro = preprocessor.getMacroInfo(identifier);
    if (macro == nullptr) continue;
    if (describesTarget(name, dialect)) {
      auto* room = preprocessor.getPreprocessorAllocator().Allocate<clang::UndefMacroDirective>();
      preprocessor.appendMacroDirective(identifier, std::construct_at(room, macro->getDefinitionLoc()));
    } else if (isLeftToDriver(name)) {
      macro->DisableMacro();  // Still defined, but never expanded.
    }
  }
}

std::string deviceDirectives(const Dialect& dialect, const CompileTarget& target) {
  std::string text = "#pragma clang system_header\n" + defineDirective(kEndOfHeader.str());
  for (const auto& extension : target.extensions) text += defineDirective(extension);
  if (dialect.version >= 300) {
    for (const auto& feature : target.features) text += defineDirective(feature);
  }
  for (const auto& macro : target.macros) text += defineDirective(macro);
  return text;
}

Preprocessed preprocessWith(const SourceUnit& unit, const Dialect& dialect, const CompileRequest& request,
                            bool readsDisk, std::string& log) {
  Preprocessed result;
  ClangInstance instance({unit.source,
                          {{"end", kEndOfHeader.str() + ";\n"},
                           {"device", deviceDirectives(dialect, request.target)},
                           {"options", dialect.macroDirectives}},
                          unit.headers,
                          request.savedFiles,
                          readsDisk},
                         dialect, request.target, log);
  clang::Preprocessor& preprocessor = instance.preprocessor();
  TokenPrinter printer(preprocessor);
  preprocessor.AddPragmaHandler(new PragmaCopier(printer, ""));
  preprocessor.AddPragmaHandler("clang", new PragmaCopier(printer, " clang"));
  preprocessor.AddPragmaHandler("GCC", new PragmaCopier(printer, " GCC"));
  preprocessor.EnterMainSourceFile();

  clang::Token token{};
  const auto next = [&] {
    preprocessor.Lex(token);
    return token.isNot(clang::tok::eof);
  };
  while (next() && token.getIdentifierInfo() != preprocessor.getIdentifierInfo(kEndOfHeader)) {
  }
  next();
  adjustHeaderMacros(preprocessor, dialect);
  preprocessor.addPPCallbacks(std::make_unique<MacroWatcher>(result));
  trackIncludes(preprocessor, folderOf(unit.source), dialect.includeFolders, request.target.includeOrder, result);
  while (next()) printer.print(token);

  result.success = !preprocessor.getDiagnostics().hasErrorOccurred();
  result.text = printer.text();
  result.includedFiles = filesFromDisk(preprocessor.getSourceManager());
  if (!readsDisk) result.absentFiles.clear();
  return result;
}

}  // namespace

Preprocessed preprocess(const SourceUnit& unit, const Dialect& dialect, const CompileRequest& request,
                        std::string& log) {
  // A header that has appeared on disk since the files were saved must not hide one of them.
  if (!request.savedFiles.empty()) {
    std::string ownLog;
    Preprocessed result = preprocessWith(unit, dialect, request, false, ownLog);
    if (result.success) {
      log += ownLog;
      return result;
    }
  }
  return preprocessWith(unit, dialect, request, true, log);
}

}  // namespace reprise::compiler
