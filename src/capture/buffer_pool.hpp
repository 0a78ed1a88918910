// Buffers that a loop has released, kept for its next ones of the same size and flags. A driver takes longer to
// allocate one than to run a launch on it, and either that or a release would stop the live kernel.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/objects/memory.hpp"

namespace reprise::capture {

// Any thread may use it.
class BufferPool {
 public:
  using Buffers = std::vector<std::shared_ptr<runtime::Memory>>;

  explicit BufferPool(std::size_t capacity) : capacity_(capacity) {}

  // Returns those that make way, which may be this one.
  [[nodiscard]] Buffers keep(std::shared_ptr<runtime::Memory> buffer) {
    if (buffer->size() > capacity_ / 2) return {std::move(buffer)};
    const std::lock_guard lock(mutex_);
    bytes_ += buffer->size();
    buffers_.push_back(std::move(buffer));
    Buffers surplus;
    for (; bytes_ > capacity_ || buffers_.size() > kMostBuffers; buffers_.erase(buffers_.begin())) {
      bytes_ -= surplus.emplace_back(std::move(buffers_.front()))->size();
    }
    return surplus;
  }

  // The latest that fits, whose memory is the likeliest to be in a cache. Null if there is none.
  std::shared_ptr<runtime::Memory> take(cl_mem_flags flags, std::size_t size) {
    const std::lock_guard lock(mutex_);
    for (auto at = buffers_.end(); at != buffers_.begin();) {
      if ((*--at)->size() != size || (*at)->plainFlags != flags) continue;
      auto buffer = std::move(*at);
      buffers_.erase(at);
      bytes_ -= size;
      return buffer;
    }
    return nullptr;
  }

  [[nodiscard]] Buffers takeAll() {
    const std::lock_guard lock(mutex_);
    bytes_ = 0;
    return std::exchange(buffers_, {});
  }

 private:
  static constexpr std::size_t kMostBuffers = 96;

  const std::size_t capacity_;
  std::mutex mutex_;  // Guards the rest.
  Buffers buffers_;
  std::size_t bytes_ = 0;
};

}  // namespace reprise::capture
