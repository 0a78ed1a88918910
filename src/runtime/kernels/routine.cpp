#include "runtime/kernels/routine.hpp"

#include <map>
#include <tuple>

#include "runtime/program.hpp"
#include "support/immortal.hpp"

namespace reprise::runtime {
namespace {

struct KnownRoutines {
  std::mutex mutex;
  std::map<std::tuple<cl_context, cl_device_id, std::uint64_t, std::string>, std::weak_ptr<Routine>> known;
  std::size_t sweepAt = 0;
};

}  // namespace

std::shared_ptr<Routine> Routine::of(cl_context context, cl_device_id device, std::shared_ptr<const Build> build,
                                     const std::string& name) {
  if (!build) return std::make_shared<Routine>(context, device, nullptr, name);
  auto& routines = immortal<KnownRoutines>();
  const std::lock_guard lock(routines.mutex);
  if (routines.known.size() >= routines.sweepAt) {
    std::erase_if(routines.known, [](const auto& entry) { return entry.second.expired(); });
    routines.sweepAt = 2 * routines.known.size() + 64;
  }
  auto& known = routines.known[{context, device, build->identity(), name}];
  auto routine = known.lock();
  if (!routine) known = routine = std::make_shared<Routine>(context, device, std::move(build), name);
  return routine;
}

Routine::Routine(cl_context context, cl_device_id device, std::shared_ptr<const Build> build, std::string name)
    : context_(context), device_(device), build_(std::move(build)), name_(std::move(name)) {}

void Routine::noteAccepted(const executor::Range& range, std::uint64_t localBytes) {
  if (localBytes > kLocalMask || hasAccepted(range, localBytes)) return;
  accepted_[nextAccepted_++ % accepted_.size()].store(shapeOf(range) | localBytes, std::memory_order_relaxed);
}

}  // namespace reprise::runtime
