// Which of a module's entries an executor gets. Each costs the driver time to compile, and a GPU registers.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "module/module.hpp"

namespace reprise::executor {

// A copy with the kernels that enqueue, and every block. Entries keep their numbers, which the source holds.
std::shared_ptr<const Module> selectParents(const Module& module);

// The same with these kernels. If one of them enqueues, it also has all that selectParents gives.
std::shared_ptr<const Module> selectKernels(const Module& module, std::span<const std::string> names);

// An entry that only keeps the number of one that was not selected.
inline bool isOmitted(const Entry& entry) { return entry.isKernel && entry.name.empty(); }

}  // namespace reprise::executor
