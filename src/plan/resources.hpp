// What all queues of one context share on one device.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "backend/live/ring.hpp"
#include "backend/workspace.hpp"

namespace reprise::plan {

// Any thread may use it.
class Resources {
 public:
  Resources(cl_context ownContext, cl_device_id ownDevice)
      : context(driver::Context::retain(ownContext)), device(ownDevice), workspaces(ownContext, ownDevice) {}

  // Null until a loop has needed it.
  [[nodiscard]] backend::live::Ring* ring() const { return knownRing_.load(std::memory_order_acquire); }
  // Throws driver::Error.
  std::shared_ptr<backend::live::Ring> openRing() {
    const std::lock_guard lock(mutex_);
    if (!ring_) ring_ = std::make_shared<backend::live::Ring>(context.get(), device);
    knownRing_.store(ring_.get(), std::memory_order_release);
    return ring_;
  }

  const driver::Context context;
  cl_device_id const device;
  backend::WorkspacePool workspaces;
  // Set once the context has a queue on another device. Binding a buffer to the live kernel could then move it.
  std::atomic<bool> sharesBuffers = false;

 private:
  std::mutex mutex_;  // Guards `ring_`.
  std::shared_ptr<backend::live::Ring> ring_;
  std::atomic<backend::live::Ring*> knownRing_ = nullptr;
};

}  // namespace reprise::plan
