// The .cl files of this folder are templates: macros choose their types, and NAME the function that they define.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/passes/lowering.hpp"

namespace reprise::compiler {

// What an argument of a built-in points to, before it is converted to a generic pointer.
clang::QualType writtenPointee(const clang::Expr* pointer);
// Empty for the generic space.
std::string spaceKeyword(clang::QualType object);

class TemplateInstances {
 public:
  using Macros = std::map<std::string, std::string>;

  TemplateInstances(Program& program, const Lowering& lowering, SourceFile file)
      : program_(program), lowering_(lowering), file_(std::move(file)) {}

  // Returns NAME. Equal macros share one instance, which is inserted before the function of its first `user`.
  std::string add(const clang::Stmt* user, const Macros& macros);
  // Inserts them all. The first is preceded by an instance with COMMON and `common` defined.
  void insert(const Macros& common = {});

 private:
  [[nodiscard]] std::string nameOf(std::size_t instance) const;

  Program& program_;
  const Lowering& lowering_;
  SourceFile file_;
  std::vector<std::pair<Macros, unsigned>> instances_;  // With their offsets.
};

}  // namespace reprise::compiler
