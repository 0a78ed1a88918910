#include "backend/workspace.hpp"

#include <algorithm>

#include "driver/calls.hpp"
#include "support/clock.hpp"

namespace reprise::backend {
namespace {

constexpr std::size_t kUsualWorkspaces = 4;
// Those in use may be running endless loops, so a long wait earns one more.
constexpr std::uint64_t kPatienceNanoseconds = 100'000'000;

}  // namespace

Workspace::Workspace(cl_context context, cl_device_id device, bool withProfiling)
    : profiles(withProfiling),
      queue(driver::createQueue(context, device, withProfiling ? CL_QUEUE_PROFILING_ENABLE : 0)),
      clockQueue(withProfiling ? driver::createQueue(context, device, CL_QUEUE_PROFILING_ENABLE) : driver::Queue()),
      staging(context, device),
      executor(context) {}

WorkspacePool::Lease WorkspacePool::lease(bool profiles, bool insists) {
  const std::lock_guard lock(mutex_);
  const auto now = hostNanoseconds();
  if (!insists && leased_ >= kUsualWorkspaces && now - lastLeasedAt_ < kPatienceNanoseconds) return {nullptr, {this}};
  std::unique_ptr<Workspace> workspace;
  if (const auto found = std::ranges::find(idle_, profiles, &Workspace::profiles); found != idle_.end()) {
    workspace = std::move(*found);
    idle_.erase(found);
  } else {
    workspace = std::make_unique<Workspace>(context_, device_, profiles);
  }
  ++leased_;
  lastLeasedAt_ = now;
  return {workspace.release(), {this}};
}

void WorkspacePool::Return::operator()(Workspace* workspace) const {
  std::unique_ptr<Workspace> surplus;
  const std::lock_guard lock(pool->mutex_);
  --pool->leased_;
  // The latest first: its memory is the likeliest to be allocated.
  auto& idle = pool->idle_;
  idle.emplace(idle.begin(), workspace);
  if (idle.size() <= kUsualWorkspaces) return;
  surplus = std::move(idle.back());
  idle.pop_back();
}

}  // namespace reprise::backend
