#include "compiler/frontend/clang_instance.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/Builtins.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/ParseAST.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <stdexcept>

namespace reprise::compiler {
namespace {

constexpr llvm::StringLiteral kOpenClHeader =
#include "embedded/opencl-c-base.h.inc"
    ;

const std::string kSystemFolder = "/<built-in>/";

std::vector<std::string> targetFlags(const CompileTarget& target) {
  if (!target.triple.empty()) return {"-triple", target.triple};
  return {"-triple", target.addressBits == 64 ? "spir64-unknown-unknown" : "spir-unknown-unknown"};
}

// Enables every extension but those that would change a program's meaning on this device. If the program uses one that
// the device lacks, the driver reports it.
std::string extensionFlag(const CompileTarget& target) {
  const auto has = [&](const char* name) {
    return llvm::is_contained(target.extensions, name) || llvm::is_contained(target.features, name);
  };
  std::string flag = "-cl-ext=+all";
  if (!has("cl_khr_fp64")) flag += ",-cl_khr_fp64,-__opencl_c_fp64";
  if (!has("__opencl_c_device_enqueue")) {
    flag += ",-__opencl_c_device_enqueue";
    const bool generic = has("__opencl_c_generic_address_space");
    if (!generic) flag += ",-__opencl_c_generic_address_space";
    if (!generic || !has("__opencl_c_pipes")) flag += ",-__opencl_c_pipes";
  }
  for (const auto& extension : target.extensions) flag += ",+" + extension;
  return flag;
}

std::vector<std::string> commandLine(const ClangInput& input, const Dialect& dialect, const CompileTarget& target) {
  std::vector<std::string> flags = targetFlags(target);
  flags.insert(flags.end(),
               {"-x", "cl",
                "-cl-std=CL" + std::to_string(dialect.version / 100) + "." + std::to_string(dialect.version / 10 % 10),
                extensionFlag(target), "-finclude-default-header", "-fdeclare-opencl-builtins", "-fgnu-keywords",
                "-nostdsysteminc", "-nobuiltininc", "-isystem", kSystemFolder, "-ferror-limit", "20",
                // Drivers with an older Clang accept these.
                "-Wno-error=int-conversion", "-Wno-error=implicit-int", "-Wno-ignored-pragmas", "-Wno-null-character",
                "-I", kMemoryFolder});
  // Clang's header declares the built-ins of these features only for SPIR.
  if (dialect.version >= 300 && !target.triple.empty()) {
    for (const char* feature : {"work_group_collective_functions", "atomic_scope_device", "atomic_scope_all_devices"}) {
      flags.push_back(std::string("-D__opencl_c_") + feature);
    }
  }
  std::vector<std::string> folders = dialect.includeFolders;
  folders.insert(target.includeOrder == IncludeOrder::WorkingFolderFirst ? folders.begin() : folders.end(),
                 folderOf(input.main));
  for (const auto& folder : folders) flags.insert(flags.end(), {"-I", folder});
  for (const auto& prelude : input.preludes) flags.insert(flags.end(), {"-include", kSystemFolder + prelude.name});
  flags.insert(flags.end(), dialect.clangFlags.begin(), dialect.clangFlags.end());
  return flags;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> fileSystem(const ClangInput& input) {
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  files->pushOverlay(memory);
  const auto add = [&](const std::string& path, llvm::StringRef text) {
    memory->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text));
  };
  add(kSystemFolder + "opencl-c-base.h", kOpenClHeader);
  for (const auto& prelude : input.preludes) add(kSystemFolder + prelude.name, prelude.text);
  for (const auto& header : input.headers) {
    add(llvm::sys::path::is_absolute(header.name) ? header.name : kMemoryFolder + header.name, header.text);
  }
  for (const auto& file : input.savedFiles) add(file.name, file.text);
  if (input.readsDisk) return files;
  return memory;
}

// A quoted #include looks beside the including file first. The program is no file if that would hide an embedded
// header.
void setMainFile(const ClangInput& input, clang::SourceManager& sources) {
  clang::FileManager& files = sources.getFileManager();
  auto text = llvm::MemoryBuffer::getMemBufferCopy(input.main.text, input.main.name);
  const auto isOnDisk = [&](const SourceFile& header) {
    return files.getOptionalFileRef(folderOf(input.main) + "/" + header.name).has_value();
  };
  if (llvm::any_of(input.headers, isOnDisk)) return sources.setMainFileID(sources.createFileID(std::move(text)));
  const clang::FileEntryRef file = files.getVirtualFileRef(input.main.name, std::ssize(input.main.text), 0);
  sources.overrideFileContents(file, std::move(text));
  sources.setMainFileID(sources.createFileID(file, {}, clang::SrcMgr::C_User));
}

}  // namespace

std::string folderOf(const SourceFile& main) {
  const llvm::StringRef folder = llvm::sys::path::parent_path(main.name);
  return folder.empty() ? "." : folder.str();
}

ClangInstance::ClangInstance(const ClangInput& input, const Dialect& dialect, const CompileTarget& target,
                             std::string& log)
    : log_(log), clang_(std::make_unique<clang::CompilerInstance>()) {
  const std::vector<std::string> flags = commandLine(input, dialect, target);
  std::vector<const char*> arguments;
  arguments.reserve(flags.size());
  for (const auto& flag : flags) arguments.push_back(flag.c_str());

  const auto createDiagnostics = [&] {
    clang_->createDiagnostics(new clang::TextDiagnosticPrinter(log_, &clang_->getDiagnosticOpts()));
  };
  createDiagnostics();
  const bool valid =
      clang::CompilerInvocation::CreateFromArgs(clang_->getInvocation(), arguments, clang_->getDiagnostics());
  clang_->getDiagnosticOpts().ShowPresumedLoc = 1;
  createDiagnostics();  // Again, now that the warning options are known.
  if (!valid || !clang_->createTarget()) throw std::invalid_argument("the build options do not suit the device");

  clang_->createSourceManager(*clang_->createFileManager(fileSystem(input)));
  setMainFile(input, clang_->getSourceManager());
  clang_->createPreprocessor(clang::TU_Complete);
  clang_->getDiagnosticClient().BeginSourceFile(clang_->getLangOpts(), &preprocessor());
  preprocessor().getBuiltinInfo().initializeBuiltins(preprocessor().getIdentifierTable(), clang_->getLangOpts());
}

ClangInstance::~ClangInstance() = default;

clang::Preprocessor& ClangInstance::preprocessor() { return clang_->getPreprocessor(); }

clang::ASTContext& ClangInstance::parse() {
  clang_->createASTContext();
  clang_->setASTConsumer(std::make_unique<clang::ASTConsumer>());
  clang_->createSema(clang::TU_Complete, nullptr);
  clang::ParseAST(clang_->getSema());
  return clang_->getASTContext();
}

}  // namespace reprise::compiler
