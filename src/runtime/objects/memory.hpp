// Buffers, images, pipes and samplers: what a kernel argument can name.
#pragma once

#include <atomic>
#include <optional>

#include "driver/handle.hpp"
#include "runtime/objects/registry.hpp"
#include "runtime/objects/sub_buffers.hpp"
#include "support/immortal.hpp"

namespace reprise::runtime {

class Memory : public Shared {
 public:
  static Registry<Memory>& registry() { return immortal<Registry<Memory>>(); }
  static Memory* find(const void* handle) { return registry().find(handle); }
  // Lists a new reference of the application's.
  static void track(cl_mem memory);
  static void track(cl_sampler sampler);

  // Unlike a handle or an address, it never comes back as another object's.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  [[nodiscard]] cl_mem handle() const { return memory_.get(); }
  [[nodiscard]] cl_context context() const { return context_; }
  // The rest is 0 for a sampler.
  [[nodiscard]] bool isBuffer() const { return type_ == CL_MEM_OBJECT_BUFFER; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] cl_mem_flags flags() const { return flags_; }
  // Where a sub-buffer starts in the buffer that it is part of. Any other object is its own whole.
  [[nodiscard]] cl_mem whole() const { return whole_; }
  [[nodiscard]] std::size_t origin() const { return origin_; }
  [[nodiscard]] bool mayOverlapSibling() const { return siblings_ && siblings_->haveOverlapped(); }
  // Null unless it has CL_MEM_USE_HOST_PTR. Two such buffers may share their memory.
  [[nodiscard]] const void* hostAddress() const { return hostAddress_; }

  // What clCreateBuffer was given, if that was no host memory. It is set before the application has the handle.
  std::optional<cl_mem_flags> plainFlags;
  // Set once something could tell it from a new buffer: a sub-buffer, a destructor callback or a command buffer.
  std::atomic<bool> hasHistory = false;
  std::atomic<std::uint32_t> bindingHint = 0;  // Where the live backend last bound it.

 private:
  static inline std::atomic<std::uint64_t> lastSerial = 0;

  const std::uint64_t serial_ = ++lastSerial;
  driver::Memory memory_;
  driver::Sampler sampler_;
  cl_context context_ = nullptr;
  cl_mem_object_type type_ = 0;
  std::size_t size_ = 0;
  cl_mem_flags flags_ = 0;
  cl_mem whole_ = nullptr;
  std::size_t origin_ = 0;
  const void* hostAddress_ = nullptr;
  std::once_flag firstPart_;
  std::shared_ptr<SubBuffers> parts_;
  std::shared_ptr<SubBuffers> siblings_;  // The parts of its whole.
};

}  // namespace reprise::runtime
