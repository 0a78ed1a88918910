// Consecutive element-wise launches that one kernel can run, an element at a time.
#pragma once

#include <bitset>
#include <span>

#include "backend/regions.hpp"
#include "graph/run.hpp"

namespace reprise::backend::merged {

// With the operations of each, these bound a merged kernel's registers and its time to compile.
constexpr std::size_t kMostLaunches = 32;
constexpr std::size_t kMostArrays = 64;

// What a merged kernel has compiled in.
struct Shape {
  static constexpr std::uint32_t kNoArray = ~0U;

  struct Launch {
    std::uint32_t entry = 0;
    bool isShort = false;               // It has fewer elements than the longest.
    std::vector<std::uint32_t> arrays;  // For each parameter.

    bool operator==(const Launch&) const = default;
  };
  struct Array {
    std::uint32_t elementBytes = 0;  // 0 if it is only read, at any index.
    bool isShort = false;            // Its buffer ends before the longest launch does.

    bool operator==(const Array&) const = default;
  };

  // Whether a kernel of this shape can stand in for one of that. It may store more.
  [[nodiscard]] bool serves(const Shape& other) const {
    return (other.stored & ~stored).none() && launches == other.launches && arrays == other.arrays;
  }
  bool operator==(const Shape&) const = default;

  std::vector<Launch> launches;
  std::vector<Array> arrays;  // In the order of their first use.
  std::bitset<kMostArrays> stored;
};

// Nodes that fuse, in their queue's order.
struct Stream {
  const Fusion& fusion;
  const executor::ExecutorLayout& layout;
  graph::Body nodes;
  std::span<const graph::Release> releases;
};

// The offsets of the 64-bit words of an entry's argument struct that hold scalars.
std::vector<std::uint32_t> scalarWordsOf(const Entry& entry);

class Chain {
 public:
  // One buffer's contents from some offset on, until the buffer is released.
  struct Array {
    const runtime::Memory* memory = nullptr;
    std::uint64_t start = 0;
    std::uint32_t elementBytes = 0;
    graph::Region region;  // All that the chain may touch of it.
    std::size_t firstUse = 0;
    std::size_t lastUse = 0;
    bool isReleased = false;  // Before a later launch of the chain.

    [[nodiscard]] std::uint64_t length() const;
  };
  struct Link {
    const graph::Launch* launch = nullptr;
    std::uint32_t entry = 0;
    std::uint64_t count = 0;
    std::vector<std::uint32_t> arrays;  // For each parameter.
    std::size_t arraysSoFar = 0;
    std::uint64_t signature = 0;  // Of its kernel, and of how long ago each of its arrays was last used.
  };

  // As long as it can be, up to `most` launches, whether or not they would fit into one kernel.
  Chain(const Stream& stream, std::size_t first, std::size_t most);

  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  [[nodiscard]] const std::vector<Array>& arrays() const { return arrays_; }
  // How many of them one kernel can have.
  [[nodiscard]] std::size_t fitting() const { return fitting_; }
  // Why the node after the last link is none. Null if there is no such node, or it was not tried.
  [[nodiscard]] const char* obstacle() const { return obstacle_; }

  // These are of the first so many links, which fit.
  [[nodiscard]] std::uint64_t elements(std::size_t length) const;
  [[nodiscard]] Shape shape(std::size_t length) const;

 private:
  const char* add(const graph::Node& node);
  const char* addArrays(const Entry& entry, const graph::Elements& elements, Link& link);
  std::uint32_t arrayFor(Array wanted);
  void noteFit(const Entry& entry, const Link& link);
  // Whether no node from `position` on can use what it holds then.
  [[nodiscard]] bool isDead(const Array& array, std::size_t lastUse, std::size_t position) const;

  const Stream& stream_;
  const std::size_t first_;
  std::vector<Link> links_;
  std::vector<Array> arrays_;
  std::size_t fitting_ = 0;
  std::size_t scalarWords_ = 0;
  std::uint64_t operations_ = 0;
  const char* obstacle_ = nullptr;
};

}  // namespace reprise::backend::merged
