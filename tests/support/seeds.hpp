// FIRST_SEED and SEEDS choose a random test's cases.
#pragma once

#include <cstdlib>
#include <string>

namespace reprise::test {

inline unsigned numberFrom(const char* variable, unsigned fallback) {
  const char* text = std::getenv(variable);
  return text == nullptr ? fallback : std::stoul(text);
}

}  // namespace reprise::test
