#include "compiler/library/templates.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "compiler/frontend/preprocess.hpp"

namespace reprise::compiler {
namespace {

constexpr const char* kSeparator = "__rp_end_of_instance";

std::string includeWith(const std::string& file, const TemplateInstances::Macros& macros) {
  std::string text;
  for (const auto& [name, value] : macros) text += fmt::format("#define {} {}\n", name, value);
  text += fmt::format("#include \"{}\"\n", file);
  for (const auto& [name, value] : macros) text += fmt::format("#undef {}\n", name);
  return text;
}

}  // namespace

clang::QualType writtenPointee(const clang::Expr* pointer) {
  const auto* cast = llvm::dyn_cast<clang::ImplicitCastExpr>(pointer);
  const bool converts = cast != nullptr && cast->getSubExpr()->getType()->isPointerType();
  return converts ? writtenPointee(cast->getSubExpr()) : pointer->getType()->getPointeeType();
}

std::string spaceKeyword(clang::QualType object) {
  const clang::LangAS space = object.getAddressSpace();
  return space == clang::LangAS::opencl_generic ? "" : clang::Qualifiers::getAddrSpaceAsString(space);
}

std::string TemplateInstances::nameOf(std::size_t instance) const {
  return fmt::format("__rp_{}_{}", llvm::StringRef(file_.name).split('.').first.str(), instance);
}

std::string TemplateInstances::add(const clang::Stmt* user, const Macros& macros) {
  const auto found = llvm::find_if(instances_, [&](const auto& instance) { return instance.first == macros; });
  const std::size_t index = found - instances_.begin();
  if (found == instances_.end()) {
    instances_.emplace_back(macros, program_.topLevelAt(program_.source().span(user).begin).begin);
  }
  return nameOf(index);
}

void TemplateInstances::insert(const Macros& common) {
  if (instances_.empty()) return;
  Macros first = common;
  first["COMMON"] = "1";
  std::string text = includeWith(file_.name, first);
  for (auto [index, instance] : llvm::enumerate(instances_)) {
    Macros macros = instance.first;
    macros["NAME"] = nameOf(index);
    text += includeWith(file_.name, macros) + kSeparator + "\n";
  }

  CompileRequest request;
  request.target = lowering_.target;
  std::string log;
  const Preprocessed result = preprocess({{"<reprise>", text}, {}, {file_}}, Dialect{200, {}, {}, {}}, request, log);
  if (!result.success) throw std::logic_error(log);
  llvm::StringRef rest = result.text;
  for (const auto& [macros, offset] : instances_) {
    const auto [instance, later] = rest.split(kSeparator);
    program_.source().insert(offset, instance.str());
    rest = later;
  }
}

}  // namespace reprise::compiler
