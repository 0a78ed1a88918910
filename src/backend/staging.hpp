// Reads and writes of the application's memory. Where the driver would block on it, they go through pinned memory.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>

#include "driver/pinned_memory.hpp"
#include "graph/node.hpp"

namespace reprise::backend {

// Whether non-blocking reads and writes may be held back, and staged.
bool stagesTransfers(cl_device_id device);

// Does not wait. `host` stands for the transfer's own address.
cl_int enqueueTransfer(cl_command_queue queue, const graph::Transfer& transfer, void* host, cl_event* event);

class Staging {
 public:
  Staging(cl_context context, cl_device_id device);

  // Whether the node can be enqueued, without blocking, before the earlier ones have ended.
  [[nodiscard]] bool admits(const graph::Node& node) const;
  // The transfer is admitted, or the queue is empty.
  cl_int enqueue(cl_command_queue queue, const graph::Transfer& transfer, cl_event* event);
  // The oldest transfer has ended.
  void retire(bool succeeded);

 private:
  struct Pending {
    bool isRead = false;
    std::byte* host = nullptr;
    std::size_t size = 0;
    std::byte* pinned = nullptr;  // Null if the driver has the application's address.
    std::size_t keepsFrom = 0;    // Positions in the ring count up for ever.
  };

  [[nodiscard]] const Pending* lastReadInto(const graph::Transfer& transfer) const;
  [[nodiscard]] std::size_t placeFor(std::size_t size) const;
  void pin(cl_command_queue queue);

  cl_context context_;
  bool wanted_;
  bool triedToPin_ = false;
  std::size_t unpinned_ = 0;  // Transfers so far.
  std::optional<driver::PinnedMemory> pinned_;
  std::byte* ring_ = nullptr;
  std::size_t head_ = 0;
  std::deque<Pending> pending_;
};

}  // namespace reprise::backend
