// An application's output has no exact expected value. It must be the same in every run, and on both sides.
#pragma once

#include <cmath>
#include <cstring>
#include <string_view>

#include "bench/opencl/device.hpp"

namespace bench {

using Floats = std::vector<float>;

// Between 0 and 1, as the words that hold them.
inline Words randomFloats(std::size_t count) {
  Words words = randomWords(count);
  for (Word& word : words) {
    const float value = word * 0x1p-32F;
    std::memcpy(&word, &value, sizeof(word));
  }
  return words;
}

inline Floats readFloats(const Device& device, cl_mem from) {
  const Words words = device.read(from);
  Floats floats(words.size());
  std::memcpy(floats.data(), words.data(), words.size() * sizeof(Word));
  return floats;
}

// Prints the first output's digest for run.py. Output that is all zeros, or not finite, would prove nothing.
class Output {
 public:
  bool isAsBefore(const Floats& values) {
    if (!first_.empty()) return values == first_;
    first_ = values;
    const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
    std::printf("digest %zx\n", std::hash<std::string_view>()(bytes));
    return std::ranges::all_of(values, [](float value) { return std::isfinite(value); }) &&
           values != Floats(values.size());
  }

 private:
  Floats first_;
};

}  // namespace bench
