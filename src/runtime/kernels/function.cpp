#include "runtime/kernels/function.hpp"

#include <map>
#include <tuple>

#include "runtime/programs/build.hpp"
#include "support/hash.hpp"
#include "support/immortal.hpp"

namespace reprise::runtime {
namespace {

struct KnownFunctions {
  std::mutex mutex;
  std::map<std::tuple<cl_context, cl_device_id, std::uint64_t, std::string>, std::weak_ptr<KernelFunction>> known;
  std::size_t sweepAt = 0;
};

// Nothing is known of a foreign binary's text, so each of its kernels is a function of its own.
graph::FunctionId idOf(const Build* build, const std::string& name) {
  static std::atomic<graph::FunctionId> lastForeign = graph::kFillFunction;
  return build == nullptr ? ++lastForeign : digest({std::to_string(build->identity()), name}).low;
}

}  // namespace

std::shared_ptr<KernelFunction> KernelFunction::of(cl_context context, cl_device_id device,
                                                   std::shared_ptr<const Build> build, const std::string& name) {
  if (!build) return std::make_shared<KernelFunction>(context, device, nullptr, name);
  auto& functions = immortal<KnownFunctions>();
  const std::lock_guard lock(functions.mutex);
  if (functions.known.size() >= functions.sweepAt) {
    std::erase_if(functions.known, [](const auto& entry) { return entry.second.expired(); });
    functions.sweepAt = 2 * functions.known.size() + 64;
  }
  auto& known = functions.known[{context, device, build->identity(), name}];
  auto function = known.lock();
  if (!function) known = function = std::make_shared<KernelFunction>(context, device, std::move(build), name);
  return function;
}

KernelFunction::KernelFunction(cl_context context, cl_device_id device, std::shared_ptr<const Build> build,
                               std::string name)
    : context_(context),
      device_(device),
      build_(std::move(build)),
      name_(std::move(name)),
      id_(idOf(build_.get(), name_)),
      record_(&observe::kernelRecord(name_)) {
  if (!build_) record_->isForeign = true;
}

void KernelFunction::noteAccepted(const graph::Range& range, std::uint64_t localBytes) {
  if (localBytes > kLocalMask || hasAccepted(range, localBytes)) return;
  accepted_[nextAccepted_++ % accepted_.size()].store(shapeOf(range) | localBytes, std::memory_order_relaxed);
}

}  // namespace reprise::runtime
