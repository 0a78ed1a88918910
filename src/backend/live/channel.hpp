// The host's end of the memory that it shares with the live kernel. One thread at a time uses it, but for status().
#pragma once

#include <optional>
#include <span>

#include "backend/live/record.hpp"
#include "driver/pinned_memory.hpp"

namespace reprise::backend::live {

class Channel {
 public:
  // How far each of the three rings has been used. Positions count up for ever.
  struct Positions {
    std::uint32_t records = 0;
    std::uint32_t results = 0;
    std::uint32_t input = 0;
  };
  struct Status {
    std::uint32_t done = 0;         // Records.
    std::uint32_t lastToLeave = 0;  // The number of a launch of the kernel.

    bool operator==(const Status&) const = default;
  };

  // Throws driver::Error.
  Channel(cl_context context, cl_command_queue queue);

  [[nodiscard]] std::uint64_t address() const { return reinterpret_cast<std::uintptr_t>(memory_.data()); }
  [[nodiscard]] Status status() const;
  [[nodiscard]] const Positions& used() const { return used_; }

  // Whether the largest record fits, with these and the stops around it.
  [[nodiscard]] bool hasRoom(std::uint32_t resultCells, std::size_t inputBytes) const;
  // Returns the position of the first.
  std::uint32_t reserveResults(std::uint32_t cells);
  // Returns the copy.
  std::byte* copyInput(std::span<const std::byte> bytes);
  void send(const Record& record);
  // Takes back the cache lines of the next records, which the device has been polling.
  void prepareToSend() const;

  static std::uint32_t cellsFor(std::size_t bytes) { return (bytes + kCellPayload - 1) / kCellPayload; }
  // False if the cells have not all arrived; `bytes` may then be partly written.
  [[nodiscard]] bool takeResults(std::uint32_t position, std::span<std::byte> bytes) const;
  void freeUpTo(const Positions& positions) { freed_ = positions; }

 private:
  static constexpr std::size_t kCellPayload = __RP_CELL_WORDS * 4;

  [[nodiscard]] std::uint32_t* cellAt(std::size_t ring, std::size_t index) const {
    return reinterpret_cast<std::uint32_t*>(memory_.data() + ring + index * __RP_CELL_BYTES);
  }

  driver::PinnedMemory memory_;
  Positions used_;
  Positions freed_;
};

}  // namespace reprise::backend::live
