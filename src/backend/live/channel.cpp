#include "backend/live/channel.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "driver/ring_traits.hpp"

namespace reprise::backend::live {

Channel::Channel(cl_context context, cl_command_queue queue) : memory_(context, queue, __RP_RING_BYTES) {
  std::memset(memory_.data(), 0, __RP_INPUT_AT);
}

Channel::Status Channel::status() const {
  auto& both = *reinterpret_cast<std::uint64_t*>(memory_.data());
  return std::bit_cast<Status>(std::atomic_ref(both).load(std::memory_order_acquire));
}

bool Channel::hasRoom(std::uint32_t resultCells, std::size_t inputBytes) const {
  // Input that would straddle the ring's end skips to its start.
  return used_.records - freed_.records + 2 * __RP_BATCH_CELLS <= __RP_RECORD_CELLS &&
         used_.results - freed_.results + resultCells <= __RP_RESULT_CELLS &&
         used_.input - freed_.input + 2 * executor::roundUp(inputBytes, __RP_CELL_BYTES) <= __RP_INPUT_BYTES;
}

std::uint32_t Channel::reserveResults(std::uint32_t cells) {
  return std::exchange(used_.results, used_.results + cells);
}

std::byte* Channel::copyInput(std::span<const std::byte> bytes) {
  const auto size = executor::roundUp(bytes.size(), __RP_CELL_BYTES);
  if (used_.input % __RP_INPUT_BYTES + size > __RP_INPUT_BYTES)
    used_.input = executor::roundUp(used_.input, __RP_INPUT_BYTES);
  auto* const copy = memory_.data() + __RP_INPUT_AT + used_.input % __RP_INPUT_BYTES;
  std::memcpy(copy, bytes.data(), bytes.size());
  used_.input += size;
  return copy;
}

void Channel::send(const Record& record) {
  for (std::uint32_t i = 0; i < record.cells(); ++i, ++used_.records) {
    auto* const cell = cellAt(__RP_RECORDS_AT, used_.records % __RP_RECORD_CELLS);
    std::memcpy(cell, &record.words[i * __RP_CELL_WORDS], kCellPayload);
    const std::uint32_t lap = used_.records / __RP_RECORD_CELLS + 1;
    std::atomic_ref(cell[__RP_CELL_WORDS])
        .store(lap << __RP_LAP_SHIFT | record.addressBits[i], std::memory_order_release);
  }
}

void Channel::prepareToSend() const {
  for (std::uint32_t i = 0; i < __RP_POLLED_CELLS / 2; i += __RP_LINE_WORDS / __RP_CELL_WORDS) {
    driver::prefetchToWrite(cellAt(__RP_RECORDS_AT, (used_.records + i) % __RP_RECORD_CELLS));
  }
}

bool Channel::takeResults(std::uint32_t position, std::span<std::byte> bytes) const {
  for (std::size_t at = 0; at < bytes.size(); at += kCellPayload, ++position) {
    auto* const cell = cellAt(__RP_RESULTS_AT, position % __RP_RESULT_CELLS);
    const auto lap = std::atomic_ref(cell[__RP_CELL_WORDS]).load(std::memory_order_acquire);
    if (lap != position / __RP_RESULT_CELLS + 1) return false;
    if (bytes.size() - at >= kCellPayload) {
      std::memcpy(&bytes[at], cell, kCellPayload);
    } else {
      std::memcpy(&bytes[at], cell, bytes.size() - at);
    }
  }
  return true;
}

}  // namespace reprise::backend::live
