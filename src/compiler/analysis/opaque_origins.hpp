// A record cannot hold an image or a sampler, so a child gets it from where its parent got it.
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

  // Stands for the origin at run time.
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

// A parameter with several origins may have a companion: a last parameter that holds the number() of the present one.
constexpr llvm::StringLiteral kCompanionPrefix = "__rp_origin_of_";
std::string companionName(const clang::ParmVarDecl* parameter);
// What each of a kernel's companions is when the host launches it.
std::vector<std::string> companionsFromHost(const clang::FunctionDecl* kernel, const Entry& entry);

}  // namespace reprise::compiler
