// Infers the address space that a generic pointer points into, where that is certain.
#pragma once

#include "compiler/frontend/program.hpp"

namespace reprise::compiler {

class PointerOrigins {
 public:
  explicit PointerOrigins(const Program& program);

  // Follows casts, offsets, and variables and fields that get only one value. It answers generic if it cannot tell.
  [[nodiscard]] clang::LangAS spaceOf(const clang::Expr* pointer) const;

 private:
  // A variable, and one of the fields in it or null.
  using Holder = std::pair<const clang::VarDecl*, const clang::ValueDecl*>;

  static Holder holderOf(const clang::Expr* object);
  void recordValue(Holder holder, const clang::Expr* value);

  llvm::DenseMap<Holder, const clang::Expr*> values_;  // Null after a second one.
  llvm::DenseSet<const clang::VarDecl*> untraceable_;
};

}  // namespace reprise::compiler
