// Reads and writes of the application's memory. Where the driver would block on it, they go through pinned memory.
#pragma once

#include <cstddef>
#include <deque>

#include "runtime/queues/chunk.hpp"

namespace reprise::runtime {

// Whether every non-blocking read and write is held back, and staged.
bool stagesTransfers(cl_device_id device);

class Staging {
 public:
  Staging(cl_context context, cl_device_id device);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  // Whether the transfer can be enqueued, without blocking, before the earlier ones have ended.
  [[nodiscard]] bool admits(const Transfer& transfer) const;
  // The transfer is admitted, or the queue is empty.
  cl_int enqueue(cl_command_queue queue, const Transfer& transfer, cl_event* event);
  // The oldest transfer has ended.
  void retire(bool succeeded);

 private:
  struct Pending {
    bool isRead = false;
    std::byte* host = nullptr;
    std::size_t size = 0;
    std::byte* pinned = nullptr;  // Null if the driver has the application's address.
    std::size_t keepsFrom = 0;    // Positions in the ring count up for ever.

    [[nodiscard]] bool overlaps(const Transfer& transfer) const;
  };

  [[nodiscard]] const Pending* lastReadInto(const Transfer& transfer) const;
  [[nodiscard]] std::size_t placeFor(std::size_t size) const;
  void pin(cl_command_queue queue);

  cl_context context_;
  bool wanted_;
  driver::Queue queue_;
  driver::Memory buffer_;
  std::byte* ring_ = nullptr;
  std::size_t head_ = 0;
  std::deque<Pending> pending_;
};

}  // namespace reprise::runtime
