// Whether two sub-buffers of one buffer have ever overlapped. A driver may give each of those memory of its own, and
// reconcile them only between commands, so no kernel that stands for several commands may have them.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

namespace reprise::runtime {

// Any thread may use it.
class SubBuffers {
 public:
  // It counts for as long as `owner` lives.
  void add(std::size_t begin, std::size_t end, std::weak_ptr<const void> owner) {
    const std::lock_guard lock(mutex_);
    for (auto other = byEnd_.upper_bound(begin); other != byEnd_.end() && other->second.begin < end;) {
      if (!other->second.owner.expired()) haveOverlapped_ = true;
      other = byEnd_.erase(other);
    }
    byEnd_[end] = {begin, std::move(owner)};
  }

  [[nodiscard]] bool haveOverlapped() const { return haveOverlapped_.load(std::memory_order_relaxed); }

 private:
  struct Part {
    std::size_t begin = 0;
    std::weak_ptr<const void> owner;
  };

  std::atomic<bool> haveOverlapped_ = false;
  std::mutex mutex_;                   // Guards the map,
  std::map<std::size_t, Part> byEnd_;  // whose parts do not overlap.
};

}  // namespace reprise::runtime
