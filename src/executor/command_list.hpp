// A batch as the device reads it: the control block, the entries' states, and a record for each launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "executor/batch.hpp"
#include "executor/device_layout.hpp"
#include "executor/executor_layout.hpp"

namespace reprise::executor {

// Keeps its memory from one batch to the next.
class CommandList {
 public:
  void write(const ExecutorLayout& layout, const Batch& batch);

  [[nodiscard]] std::span<std::byte> bytes() { return {memory_.data(), size_}; }
  [[nodiscard]] device::__rp_schedule& schedule() { return at<device::__rp_control>(0).schedule; }
  [[nodiscard]] std::span<device::__rp_entry_state> entryStates() {
    return {&at<device::__rp_entry_state>(sizeof(device::__rp_control)), entryCount_};
  }
  // Records in one iteration, and iterations that the device counts.
  [[nodiscard]] std::uint64_t period() const { return period_; }
  [[nodiscard]] std::uint64_t iterations() const { return iterations_; }

 private:
  template <class T>
  T& at(std::size_t offset) {
    return *reinterpret_cast<T*>(memory_.data() + offset);
  }
  void growTo(std::size_t size);
  // Each returns the offset of the new record's arguments.
  std::size_t appendRecord(device::__rp_head head, const Range* shape, std::size_t argumentBytes);
  std::size_t appendLaunch(const ExecutorLayout& layout, const Batch& batch, const Batch::Launch& launch, bool swapped);
  std::size_t appendEdge(const ExecutorLayout& layout, const Batch::Loop& loop);
  void numberIterations(const Batch::Loop& loop, std::size_t copies);
  void appendTable(const std::vector<std::uint32_t>& table);

  std::vector<std::byte> memory_;
  std::size_t size_ = 0;
  std::size_t unit_ = 0;
  std::size_t entryCount_ = 0;
  std::uint64_t period_ = 0;
  std::uint64_t iterations_ = 0;
  std::vector<std::uint32_t> records_;  // Their numbers, in order.
  std::vector<std::uint32_t> bufferFields_;
};

}  // namespace reprise::executor
