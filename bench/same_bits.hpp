// Devices hold words, and some cases compute with floats. This is C++17, for nvcc.
#pragma once

#include <cstring>
#include <vector>

namespace bench {

template <class To, class From>
std::vector<To> sameBits(const std::vector<From>& from) {
  static_assert(sizeof(To) == sizeof(From));
  std::vector<To> to(from.size());
  std::memcpy(to.data(), from.data(), from.size() * sizeof(From));
  return to;
}

}  // namespace bench
