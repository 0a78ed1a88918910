#include "compiler/frontend/include_tracker.hpp"

#include <llvm/Support/Path.h>

namespace reprise::compiler {
namespace {

class IncludeTracker : public clang::PPCallbacks {
 public:
  IncludeTracker(clang::SourceManager& sources, std::string ownFolder, std::vector<std::string> optionFolders,
                 IncludeOrder order, Preprocessed& result)
      : sources_(sources),
        ownFolder_(std::move(ownFolder)),
        optionFolders_(std::move(optionFolders)),
        order_(order),
        result_(result) {}

  void InclusionDirective(clang::SourceLocation, const clang::Token&, llvm::StringRef name, bool,
                          clang::CharSourceRange, clang::OptionalFileEntryRef, llvm::StringRef, llvm::StringRef,
                          const clang::Module*, bool, clang::SrcMgr::CharacteristicKind) override {
    search(name);
  }
  void HasInclude(clang::SourceLocation, llvm::StringRef name, bool, clang::OptionalFileEntryRef file,
                  clang::SrcMgr::CharacteristicKind) override {
    if (file) sources_.getMemoryBufferForFileOrNone(*file);
    search(name);
  }

 private:
  // Loading a file makes it one of filesFromDisk(), so a later run over the saved files sees it too.
  std::optional<llvm::StringRef> load(const std::string& folder, llvm::StringRef name) {
    const std::string path = folder + "/" + name.str();
    if (const auto file = sources_.getFileManager().getOptionalFileRef(path)) {
      if (const auto text = sources_.getMemoryBufferForFileOrNone(*file)) return text->getBuffer();
    } else if (!llvm::is_contained(result_.absentFiles, path)) {
      result_.absentFiles.push_back(path);
    }
    return std::nullopt;
  }

  void search(llvm::StringRef name) {
    if (llvm::sys::path::is_absolute(name)) return;
    const auto own = load(ownFolder_, name);
    for (const std::string& folder : optionFolders_) {
      const auto other = load(folder, name);
      if (!other) continue;
      if (own && own != other && order_ == IncludeOrder::Unknown) {
        result_.unlikeDriver = "the working folder and " + folder + " both have " + name.str() +
                               ", and it is not known which one this driver reads";
      }
      return;
    }
  }

  clang::SourceManager& sources_;
  std::string ownFolder_;
  std::vector<std::string> optionFolders_;
  IncludeOrder order_;
  Preprocessed& result_;
};

}  // namespace

void trackIncludes(clang::Preprocessor& preprocessor, std::string ownFolder, std::vector<std::string> optionFolders,
                   IncludeOrder order, Preprocessed& result) {
  preprocessor.addPPCallbacks(std::make_unique<IncludeTracker>(preprocessor.getSourceManager(), std::move(ownFolder),
                                                               std::move(optionFolders), order, result));
}

std::vector<SourceFile> filesFromDisk(const clang::SourceManager& sources) {
  std::vector<SourceFile> files;
  for (const auto& [file, content] : llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end())) {
    const auto text = content->getBufferDataIfLoaded();
    if (text && !content->BufferOverridden && !file.getName().starts_with("/<"))
      files.push_back({file.getName().str(), text->str()});
  }
  llvm::sort(files, [](const SourceFile& a, const SourceFile& b) { return a.name < b.name; });
  return files;
}

}  // namespace reprise::compiler
