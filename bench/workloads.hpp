// The inputs that both sides get, and the results that the host expects of them. This is C++17, for nvcc.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

namespace bench {

using Word = std::uint32_t;
using Words = std::vector<Word>;

struct Workload {
  Words start;
  Words expected;
};

inline Words randomWords(std::size_t count) {
  Words words(count);
  std::generate(words.begin(), words.end(), std::mt19937(count));
  return words;
}

template <class Evolve>
Workload workload(std::size_t words, Evolve evolve) {
  Workload made{randomWords(words), {}};
  made.expected = made.start;
  evolve(made.expected);
  return made;
}

// Two small launches a round. Each reads what other work-groups of the one before it wrote.
constexpr Word kFew = 256, kMany = 768;
inline void scatterOnHost(const Words& few, Words& many) {
  for (Word i = 0; i < kMany; ++i) many[i] = few[i * 11 % kFew] * 22695477U + i;
}
inline void gatherOnHost(Words& few, const Words& many) {
  for (Word i = 0; i < kFew; ++i) few[i] = many[i] * 3 + (many[kFew + i] >> 5) + many[kMany - 1 - i];
}
inline Workload smallPair(Word rounds) {
  return workload(kFew, [&](Words& few) {
    Words many(kMany);
    for (Word round = 0; round < rounds; ++round) {
      scatterOnHost(few, many);
      gatherOnHost(few, many);
    }
  });
}

// Two launches of a million items a round.
constexpr Word kLarge = 1 << 20, kFar = 50000;
inline Workload largePair(Word rounds) {
  return workload(kLarge, [&](Words& words) {
    // The words that wrap around are repeated at the end, so that these loops vectorise.
    Words smooth(kLarge + kFar);
    words.push_back(0);
    for (Word round = 0; round < rounds; ++round) {
      words[kLarge] = words[0];
      for (std::size_t i = 0; i < kLarge; ++i) smooth[i] = words[i] * 5 + (words[i + 1] >> 2);
      std::copy_n(smooth.begin(), kFar, smooth.begin() + kLarge);
      for (std::size_t i = 0; i < kLarge; ++i) words[i] = smooth[i + kFar] + static_cast<Word>(i);
    }
    words.pop_back();
  });
}

constexpr Word kRing = 256;
inline Workload chainOf(Word depth) {
  return workload(kRing, [&](Words& ring) {
    for (Word link = 0; link < depth; ++link) ring[link % kRing] = ring[(link - 1) % kRing] * 33 + link;
  });
}

inline Workload sortingOf(Word keys) {
  return workload(keys, [](Words& words) { std::sort(words.begin(), words.end()); });
}

// `steps` times `word = word * kFactor + 1`, which the host can do in few steps and a kernel cannot.
constexpr Word kFactor = 22695477;
inline Workload stirring(Word words, std::uint64_t steps) {
  Word scale = 1, shift = 0;
  for (Word factor = kFactor, addend = 1; steps != 0; steps /= 2, addend += addend * factor, factor *= factor) {
    if (steps % 2 != 0) scale *= factor, shift = shift * factor + addend;
  }
  return workload(words, [&](Words& all) {
    for (Word& word : all) word = word * scale + shift;
  });
}

// Five element-wise operations a round, on a few words at a time so that the host keeps them in its cache.
inline Workload arrayExpressions(Word rounds, Word words) {
  constexpr Word kBlock = 1024;
  return workload(words, [&](Words& state) {
    for (Word block = 0; block < words; block += kBlock) {
      Word* const part = &state[block];
      const Word count = std::min(kBlock, words - block);
      for (Word round = 0; round < rounds; ++round) {
        for (Word i = 0; i < count; ++i) {
          const Word first = round * part[i] + part[i], second = 5 * (first ^ part[i] >> 5) + part[i];
          part[i] = 9 * (second ^ first >> 5) + second;
        }
      }
    }
  });
}

}  // namespace bench
