// What running commands takes: a driver queue of the layer's own, pinned memory and an arena. A device has a few of
// these, however many queues the application makes.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "backend/staging.hpp"
#include "executor/executor.hpp"

namespace reprise::backend {

// One thread at a time uses it.
struct Workspace {
  Workspace(cl_context context, cl_device_id device, bool withProfiling);

  const bool profiles;
  const driver::Queue queue;       // In order.
  const driver::Queue clockQueue;  // If it profiles: for markers that tell the time while the other is busy.
  Staging staging;
  executor::Executor executor;
};

class WorkspacePool {
 public:
  // It goes back to the pool, with nothing left in its queue.
  struct Return {
    WorkspacePool* pool;
    void operator()(Workspace* workspace) const;
  };
  using Lease = std::unique_ptr<Workspace, Return>;

  WorkspacePool(cl_context context, cl_device_id device) : context_(context), device_(device) {}

  // Null while many are in use, unless the caller insists. Throws driver::Error.
  Lease lease(bool profiles, bool insists);

 private:
  cl_context context_;
  cl_device_id device_;

  std::mutex mutex_;  // Guards the rest.
  std::vector<std::unique_ptr<Workspace>> idle_;
  std::size_t leased_ = 0;
  std::uint64_t lastLeasedAt_ = 0;
};

}  // namespace reprise::backend
