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

  bool operator==(const OpaqueOrigin&) const = default;
};

bool isOpaque(clang::QualType type);

// Every kernel parameter and constant that `variable` may hold.
std::vector<OpaqueOrigin> opaqueOrigins(const Program& program, const Module& module, const clang::VarDecl* variable);

}  // namespace reprise::compiler
