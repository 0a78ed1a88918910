// Gives a slot to each kernel parameter that a launch record cannot store. A slot is a parameter of the
// executor's kernel. Only one kernel is the root of a batch, so kernels share slots:
// the n-th parameter of one type has the same slot in all of them.
#include "compiler/passes/opaque_slots.hpp"

#include "compiler/analysis/opaque_origins.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

// Empty if a record can hold it.
std::string slotType(const Program& program, clang::QualType type) {
  if (isConstantPointer(type)) return std::string(kConstantPointerSlot);
  if (!isOpaque(type)) return "";
  // A pipe's packet type may have a name that only the module knows, so it stays as written.
  const std::string name = declare(program, valueType(type->isPipeType() ? type : type.getCanonicalType()));
  return llvm::StringRef(name).ltrim('_').str();
}

}  // namespace

std::uint32_t slotOfType(const Program& program, Module& module, clang::QualType type, std::uint32_t first) {
  std::vector<std::string>& types = module.opaqueTypes;
  std::string name = slotType(program, type);
  const std::size_t slot = std::find(types.begin() + first, types.end(), name) - types.begin();
  if (slot == types.size()) types.push_back(std::move(name));
  return slot;
}

void assignOpaqueSlots(Program& program, Lowering& lowering) {
  for (Entry& entry : lowering.module.entries) {
    llvm::StringMap<std::uint32_t> nextCandidate;
    for (auto&& [parameter, declaration] : llvm::zip(entry.parameters, program.function(entry.name)->parameters())) {
      const std::string type = slotType(program, declaration->getType());
      if (type.empty()) continue;
      const std::uint32_t slot = slotOfType(program, lowering.module, declaration->getType(), nextCandidate[type]);
      nextCandidate[type] = slot + 1;
      parameter.kind = ParameterKind::Opaque;
      parameter.opaqueSlot = slot;
    }
  }
}

}  // namespace reprise::compiler
