// The layer's records of the application's objects, by handle.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

namespace reprise::runtime {

// What a pending command can keep alive.
class Shared : public std::enable_shared_from_this<Shared> {
 public:
  // False if the last call came from the same holder, which then needs no second reference.
  bool isNewTo(std::uint64_t holder) {
    if (lastHolder_.load(std::memory_order_relaxed) == holder) return false;
    lastHolder_.store(holder, std::memory_order_relaxed);
    return true;
  }

 private:
  std::atomic<std::uint64_t> lastHolder_ = 0;
};

template <class Record>
std::shared_ptr<Record> share(Record& record) {
  return {record.shared_from_this(), &record};
}

// A record is listed while the application has a reference. It owns the last of these, so the driver's object lives
// as long as the record, and the driver's count is the application's.
template <class Record>
class Registry {
 public:
  void add(const void* handle, std::shared_ptr<Record> record) {
    const std::lock_guard lock(mutex_);
    auto*& node = listed_[handle];
    if (node == nullptr && !free_.empty()) {
      node = free_.back();
      free_.pop_back();
    }
    if (node == nullptr) node = &nodes_.emplace_back();
    node->record.swap(record);
    node->references = 1;
    node->handle.store(handle, std::memory_order_release);
  }

  // Usually without a lock. The result lasts while the caller's reference to the object does.
  Record* find(const void* handle) {
    if (handle == nullptr) return nullptr;
    auto& hint = hints_[reinterpret_cast<std::uintptr_t>(handle) * kSpread >> (64 - kHintBits)];
    const Node* node = hint.load(std::memory_order_acquire);
    if (node != nullptr && node->handle.load(std::memory_order_acquire) == handle) return node->record.get();
    const std::lock_guard lock(mutex_);
    const auto found = listed_.find(handle);
    if (found == listed_.end()) return nullptr;
    hint.store(found->second, std::memory_order_release);
    return found->second->record.get();
  }

  // For a caller that has no reference to the object. Null if the handle is not listed.
  std::shared_ptr<Record> hold(const void* handle) {
    const std::lock_guard lock(mutex_);
    const auto found = listed_.find(handle);
    return found == listed_.end() ? nullptr : found->second->record;
  }

  // False if the handle is not listed.
  bool retain(const void* handle) {
    const std::lock_guard lock(mutex_);
    const auto found = listed_.find(handle);
    if (found != listed_.end()) ++found->second->references;
    return found != listed_.end();
  }

  // True if that was the last reference, which is the record's to release. Otherwise it is the caller's.
  bool release(const void* handle) {
    std::shared_ptr<Record> last;
    const std::lock_guard lock(mutex_);
    const auto found = listed_.find(handle);
    if (found == listed_.end() || --found->second->references != 0) return false;
    free_.push_back(found->second);
    found->second->handle.store(nullptr, std::memory_order_relaxed);
    last = std::move(found->second->record);
    listed_.erase(found);
    return true;
  }

  std::uint32_t references(const void* handle) {
    const std::lock_guard lock(mutex_);
    const auto found = listed_.find(handle);
    return found == listed_.end() ? 0 : found->second->references;
  }

  std::vector<std::shared_ptr<Record>> all() {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<Record>> records;
    records.reserve(listed_.size());
    for (const auto& [handle, node] : listed_) records.push_back(node->record);
    return records;
  }

 private:
  static constexpr unsigned kHintBits = 12;
  static constexpr std::uint64_t kSpread = 0x9e3779b97f4a7c15;

  // Never freed, so a stale hint is safe to follow.
  struct Node {
    std::atomic<const void*> handle = nullptr;
    std::shared_ptr<Record> record;
    std::uint32_t references = 0;
  };

  std::array<std::atomic<const Node*>, 1U << kHintBits> hints_{};
  std::mutex mutex_;
  std::unordered_map<const void*, Node*> listed_;
  std::deque<Node> nodes_;
  std::vector<Node*> free_;
};

}  // namespace reprise::runtime
