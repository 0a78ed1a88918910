// One command as the live kernel reads it; see cl/ring_layout.h.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "backend/live/layout.hpp"
#include "executor/executor_layout.hpp"

namespace reprise::backend::live {

class Record {
 public:
  static constexpr std::size_t kMostWords = __RP_BATCH_CELLS * __RP_CELL_WORDS;
  static constexpr std::size_t kMostPayloadBytes = (kMostWords - __RP_WORD_PAYLOAD) * 4;

  // All 0 but for these.
  void begin(std::uint32_t operation, std::size_t payloadBytes, std::uint32_t members = 1) {
    const auto length = executor::roundUp(__RP_WORD_PAYLOAD + (payloadBytes + 3) / 4, __RP_LINE_WORDS);
    std::memset(words.data(), 0, length * 4);
    std::memset(addressBits.data(), 0, length / __RP_CELL_WORDS);
    words[0] = operation;
    words[__RP_WORD_SIZES] = length | members << 16;
  }

  [[nodiscard]] std::uint32_t operation() const { return words[0] & __RP_OPERATION_MASK; }
  [[nodiscard]] std::uint32_t cells() const { return (words[__RP_WORD_SIZES] & 0xffff) / __RP_CELL_WORDS; }
  [[nodiscard]] std::byte* payload() { return reinterpret_cast<std::byte*>(&words[__RP_WORD_PAYLOAD]); }

  void putPollDelay(std::uint32_t ticks) { words[0] |= std::min(ticks, ~0U >> __RP_DELAY_SHIFT) << __RP_DELAY_SHIFT; }
  void putNumber(std::size_t word, std::uint64_t number) { std::memcpy(&words[word], &number, sizeof(number)); }
  // The device replaces the two words by the address of the buffer that is bound there.
  void putAddress(std::size_t word, std::uint32_t binding) {
    for (const std::uint32_t half : {0, 1}) {
      words[word + half] = 2 * binding + half;
      addressBits[(word + half) / __RP_CELL_WORDS] |= 1U << (word + half) % __RP_CELL_WORDS;
    }
  }

  std::array<std::uint32_t, kMostWords> words;
  std::array<std::uint8_t, __RP_BATCH_CELLS> addressBits;
};

}  // namespace reprise::backend::live
