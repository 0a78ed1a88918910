#include "executor/selection.hpp"

#include <algorithm>

namespace reprise::executor {
namespace {

bool takesPartInEnqueueing(const Entry& entry) { return entry.usesRuntime || !entry.isKernel; }

template <class Predicate>
std::shared_ptr<const Module> selectIf(const Module& module, Predicate wanted) {
  auto selection = std::make_shared<Module>(module);
  for (auto& entry : selection->entries) {
    if (wanted(entry)) continue;
    entry = {};
    entry.isKernel = true;
  }
  return selection;
}

}  // namespace

std::shared_ptr<const Module> selectParents(const Module& module) { return selectIf(module, takesPartInEnqueueing); }

std::shared_ptr<const Module> selectKernels(const Module& module, std::span<const std::string> names) {
  const auto named = [&](const Entry& entry) { return entry.isKernel && std::ranges::count(names, entry.name) != 0; };
  const bool enqueues =
      std::ranges::any_of(module.entries, [&](const Entry& entry) { return named(entry) && entry.usesRuntime; });
  return selectIf(module,
                  [&](const Entry& entry) { return named(entry) || (enqueues && takesPartInEnqueueing(entry)); });
}

}  // namespace reprise::executor
