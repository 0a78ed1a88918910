#include "support/hash.hpp"

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

namespace reprise {

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

Digest digest(std::initializer_list<std::string_view> pieces) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  for (const auto piece : pieces) {
    const std::string length = std::to_string(piece.size()) + ":";
    XXH3_128bits_update(&state, length.data(), length.size());
    XXH3_128bits_update(&state, piece.data(), piece.size());
  }
  const auto hash = XXH3_128bits_digest(&state);
  return {hash.low64, hash.high64};
}

}  // namespace reprise
