#include "capture/buffers.hpp"

#include <thread>

#include "capture/device.hpp"
#include "capture/own_maps.hpp"
#include "runtime/kernels/kernel.hpp"

namespace reprise::capture {
namespace {

// Whatever still uses the buffer must come before all later commands. Those in the ring always do.
bool mayBeReused(Device& device, const runtime::Memory& memory) {
  if (!memory.plainFlags || memory.hasHistory || runtime::driverIsCalledDirectly || !device.planner().hasLoop() ||
      device.planner().resources().sharesBuffers) {
    return false;
  }
  auto* const ring = device.ring();
  return (ring != nullptr && ring->binds(memory) && device.isIdleButForRing()) || device.orderAfterUses(memory);
}

void release(const Device& device, const BufferPool::Buffers& buffers) {
  if (device.ring() == nullptr) return;
  for (const auto& buffer : buffers) device.ring()->unbind(*buffer);
  if (!buffers.empty()) stopLiveKernels();
}

// Returns whether they had any buffer.
bool emptyPools() {
  bool hadAny = false;
  for (const auto& device : Device::all()) {
    const auto buffers = device->pool.takeAll();
    if (buffers.empty()) continue;
    hadAny = true;
    release(*device, buffers);
    if (auto* const ring = device->ring()) ring->waitFor(ring->stop());
  }
  return hadAny;
}

}  // namespace

cl_mem reuseBuffer(cl_context context, cl_mem_flags flags, std::size_t size) {
  if (context == nullptr) return nullptr;
  for (const auto& device : Device::all(context)) {
    if (auto buffer = device->pool.take(flags, size)) {
      auto* const handle = buffer->handle();
      runtime::Memory::registry().add(handle, std::move(buffer));
      return handle;
    }
  }
  return nullptr;
}

void retireBuffer(std::shared_ptr<runtime::Memory> memory) {
  const bool wasMapped = own_maps::forget(memory->handle());
  for (const auto& device : Device::all(memory->context())) {
    if (!wasMapped && mayBeReused(*device, *memory)) return release(*device, device->pool.keep(std::move(memory)));
    release(*device, {memory});
  }
}

void noteMapping(cl_mem buffer) {
  auto* const memory = runtime::Memory::find(buffer);
  if (memory == nullptr) return;
  memory->hasHistory = true;
  for (const auto& device : Device::withRings(memory->context())) device->ring()->unbind(*memory);
}

cl_int retryWithoutPools(cl_int failure, const std::function<cl_int()>& call) {
  if (!emptyPools()) return failure;
  // A driver may free a buffer only some time after the last command that used it has ended.
  constexpr int kMostTries = 100;
  cl_int status = call();
  for (int tries = 1; tries < kMostTries && status == failure; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    status = call();
  }
  return status;
}

}  // namespace reprise::capture
