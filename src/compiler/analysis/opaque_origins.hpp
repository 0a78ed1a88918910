// A launch record cannot store an image or a sampler. This traces such a value back to its origins, the kernel
// arguments and constants that it may be, so that a child can be given the same one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/frontend/program.hpp"
#include "module/module.hpp"

namespace reprise::compiler {

struct OpaqueOrigin {
  std::uint32_t slot = 0;
  std::string constant;  // If not empty, there is no slot: this is the text of a constant sampler.
  bool isFlags = false;  // That text is an integer, and no sampler's name.

  // Identifies the origin at run time.
  [[nodiscard]] std::uint32_t number() const;
  bool operator==(const OpaqueOrigin&) const = default;
};

bool isOpaque(clang::QualType type);

// The parameter that an image or a sampler is a copy of; null if it is a constant.
const clang::ParmVarDecl* parameterBehind(const clang::Expr* value);
// The calls of a function or a block.
std::vector<const clang::CallExpr*> callsOf(const Program& program, const clang::DeclContext* callee);

// Every kernel parameter and constant that `value` may be.
std::vector<OpaqueOrigin> opaqueOrigins(const Program& program, const Module& module, const clang::Expr* value);

// A parameter with several origins may have a selector: an added parameter that holds the number() of the actual one.
constexpr llvm::StringLiteral kSelectorPrefix = "__rp_origin_of_";
std::string selectorName(const clang::ParmVarDecl* parameter);
// The values of a kernel's selectors when the host launches it.
std::vector<std::string> selectorsFromHost(const clang::FunctionDecl* kernel, const Entry& entry);

}  // namespace reprise::compiler
