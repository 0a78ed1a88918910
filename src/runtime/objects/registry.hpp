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
class Shared : public std::enable_shared_from_this<Shared> {};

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
    noteChange();
    node->handle.store(handle, std::memory_order_release);
    hintFor(handle).store(node, std::memory_order_release);
  }

  // Usually without a lock. The result lasts while the caller's reference to the object does.
  Record* find(const void* handle) {
    if (handle == nullptr) return nullptr;
    if (const Node* node = hinted(handle)) [[likely]]
      return node->record.get();
    // A hint is never cleared, so no listed handle lacks one.
    return hintFor(handle).load(std::memory_order_relaxed) != nullptr ? findWithLock(handle) : nullptr;
  }

  // For a caller that has no reference to the object. Null if the handle is not listed.
  std::shared_ptr<Record> hold(const void* handle) {
    const std::lock_guard lock(mutex_);
    const Node* node = nodeOf(handle);
    return node == nullptr ? nullptr : node->record;
  }

  // False if the handle is not listed.
  bool retain(const void* handle) {
    const std::lock_guard lock(mutex_);
    Node* const node = nodeOf(handle);
    if (node != nullptr) ++node->references;
    return node != nullptr;
  }

  // The record, if that was the last reference, which is the record's to release. Otherwise it is the caller's.
  std::shared_ptr<Record> release(const void* handle) {
    const std::lock_guard lock(mutex_);
    Node* const node = nodeOf(handle);
    if (node == nullptr || --node->references != 0) return nullptr;
    free_.push_back(node);
    node->handle.store(nullptr, std::memory_order_relaxed);
    listed_.erase(handle);
    noteChange();
    return std::move(node->record);
  }

  std::uint32_t references(const void* handle) {
    const std::lock_guard lock(mutex_);
    const Node* node = nodeOf(handle);
    return node == nullptr ? 0 : node->references;
  }

  // Rises whenever a handle comes or goes.
  [[nodiscard]] std::uint64_t changes() const { return changes_.load(std::memory_order_relaxed); }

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

  std::atomic<Node*>& hintFor(const void* handle) {
    return hints_[reinterpret_cast<std::uintptr_t>(handle) * kSpread >> (64 - kHintBits)];
  }

  Node* hinted(const void* handle) {
    Node* const node = hintFor(handle).load(std::memory_order_acquire);
    return node != nullptr && node->handle.load(std::memory_order_acquire) == handle ? node : nullptr;
  }

  // The caller of these two has the lock.
  void noteChange() { changes_.store(changes() + 1, std::memory_order_relaxed); }
  Node* nodeOf(const void* handle) {
    if (handle == nullptr) return nullptr;
    if (Node* const node = hinted(handle)) return node;
    const auto found = listed_.find(handle);
    if (found == listed_.end()) return nullptr;
    hintFor(handle).store(found->second, std::memory_order_release);
    return found->second;
  }

  [[gnu::noinline]] Record* findWithLock(const void* handle) {
    const std::lock_guard lock(mutex_);
    const Node* node = nodeOf(handle);
    return node == nullptr ? nullptr : node->record.get();
  }

  std::array<std::atomic<Node*>, 1U << kHintBits> hints_{};
  std::atomic<std::uint64_t> changes_ = 0;
  std::mutex mutex_;
  std::unordered_map<const void*, Node*> listed_;
  std::deque<Node> nodes_;
  std::vector<Node*> free_;
};

}  // namespace reprise::runtime
