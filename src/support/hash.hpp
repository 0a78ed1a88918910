#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace reprise {

// 128 bits of xxHash, the same in every process and release.
struct Digest {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  [[nodiscard]] std::string hex() const;
  bool operator==(const Digest&) const = default;
};

// Where one piece ends and the next starts matters.
Digest digest(std::initializer_list<std::string_view> pieces);

}  // namespace reprise
