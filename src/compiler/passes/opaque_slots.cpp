// Gives a slot to each kernel parameter that no record can hold. One kernel runs as the root of a batch, so kernels
// share slots: the n-th parameter of one type has the same slot in all of them.
#include "compiler/analysis/opaque_origins.hpp"
#include "compiler/frontend/spelling.hpp"
#include "compiler/passes/passes.hpp"

namespace reprise::compiler {
namespace {

// Empty if a record can hold it.
std::string slotType(const Program& program, clang::QualType type) {
  if (type->isPointerType() && type->getPointeeType().getAddressSpace() == clang::LangAS::opencl_constant) {
    return "constant void*";
  }
  if (!isOpaque(type)) return "";
  // A pipe's packet type may have a name that only the module knows, so it stays as written.
  const std::string name = declare(program, valueType(type->isPipeType() ? type : type.getCanonicalType()));
  return llvm::StringRef(name).ltrim('_').str();
}

}  // namespace

void assignOpaqueSlots(Program& program, Lowering& lowering) {
  std::vector<std::string>& types = lowering.module.opaqueTypes;
  for (Entry& entry : lowering.module.entries) {
    llvm::StringMap<std::size_t> nextCandidate;
    for (auto&& [parameter, declaration] : llvm::zip(entry.parameters, program.function(entry.name)->parameters())) {
      const std::string type = slotType(program, declaration->getType());
      if (type.empty()) continue;
      const std::size_t slot = std::find(types.begin() + nextCandidate[type], types.end(), type) - types.begin();
      if (slot == types.size()) types.push_back(type);
      nextCandidate[type] = slot + 1;
      parameter.kind = ParameterKind::Opaque;
      parameter.opaqueSlot = slot;
    }
  }
}

}  // namespace reprise::compiler
