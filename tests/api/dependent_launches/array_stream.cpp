#include "tests/api/dependent_launches/array_stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <list>
#include <random>
#include <string_view>

namespace reprise::test {
namespace {

// Each kernel writes z, and takes three arrays, their offsets in words, a salt and a count.
struct ArrayKernel {
  const char* name;
  const char* body;  // MIX is a seeded expression of two words, `i` and `k`.
  bool mayAlias;     // z may be the very same array as x or y.
  bool writesAll;    // Of z's first n words.
  bool isKnown = true;
  bool writesY = false;
};

// The first so many are element-wise.
constexpr std::size_t kElementWiseKernels = 7;
constexpr std::array kArrayKernels{
    ArrayKernel{"plain", "size_t i = get_global_id(0); Z[i] = MIX(X[i], Y[i]);", true, true},
    ArrayKernel{"strided",
                "int lane = get_local_id(0), stride = get_global_size(0), start = get_local_size(0) * get_group_id(0);"
                "long i; for (i = start + lane; i < n; i += stride) { Z[i] = MIX(X[i], Y[i]); }",
                true, true},
    ArrayKernel{"guarded", "int i = get_global_id(0); if (i >= n - 9) return; Z[i] = MIX(X[i], Y[i]);", true, false},
    ArrayKernel{"sometimes", "uint i = get_global_id(0); if (X[i] & 4) Z[i] = MIX(X[i], Y[i]);", true, false},
    ArrayKernel{"update", "uint i = get_global_id(0); Z[i] += MIX(X[i], Y[i]);", true, false},
    ArrayKernel{"twice", "uint i = get_global_id(0); Z[i] = MIX(X[i], k); Y[i] ^= X[i];", true, true, true, true},
    ArrayKernel{"lookup", "uint i = get_global_id(0); Z[i] = MIX(X[Y[i] % (uint)n], Y[i]);", false, true},
    ArrayKernel{"rotated", "uint i = get_global_id(0); Z[i] = MIX(X[(i + 77) % get_global_size(0)], Y[i]);", false,
                true},
    ArrayKernel{"stencil", "int i = get_global_id(0); if (i > 0 && i < n - 1) Z[i] = MIX(X[i - 1], Y[i + 1]);", false,
                false},
    ArrayKernel{"reversed",
                "local uint part[16]; uint i = get_global_id(0); part[get_local_id(0)] = X[i];"
                "barrier(CLK_LOCAL_MEM_FENCE); Z[i] = MIX(part[15 - get_local_id(0)], Y[i]);",
                true, true},
    ArrayKernel{"counted", "uint i = get_global_id(0); atomic_add(&Z[X[i] % 61], Y[i]);", false, false},
    // The first leaves x's address in z, and the second finds it in x.
    ArrayKernel{"keep", "if (get_global_id(0) == 0) *(global ulong*)Z = (ulong)X;", false, false, false},
    ArrayKernel{"through", "uint i = get_global_id(0); Z[i] = MIX(((global uint*)*(global ulong*)X)[i], Y[i]);", false,
                true, false},
};
constexpr std::size_t kStridedKernel = 1, kKeepKernel = 11, kThroughKernel = 12;
constexpr size_t kArrayGroup = 16;
// A multiple of any device's alignment for sub-buffers.
constexpr cl_uint kAlignedWords = 256;

std::string mixOf(std::mt19937& random, int depth) {
  if (depth == 0) return std::array{"(a)", "(b)", "(uint)i", "k"}[random() % 4];
  const auto left = mixOf(random, depth - 1), right = mixOf(random, depth - 1);
  return fmt::format("({} {} {})", left, std::array{"+", "^", "*", "-"}[random() % 4], right);
}

std::string arraySource(unsigned seed) {
  std::mt19937 random(seed);
  std::string source;
  for (const auto& kernel : kArrayKernels) {
    source += fmt::format(
        "#undef MIX\n#define MIX(a, b) ((a) * 2654435761u + ((b) >> 1) + {})\n"
        "kernel void {}(global uint* z, long zAt, global uint* x, long xAt, global uint* y, long yAt, uint k, long n) "
        "{{\n"
        "global uint *Z = z + zAt, *X = x + xAt, *Y = y + yAt;\n{}\n}}\n",
        mixOf(random, 2), kernel.name, kernel.body);
  }
  return source;
}

// An array's words, inside some buffer.
struct View {
  cl_mem buffer = nullptr;
  cl_long offset = 0;
  cl_mem whole = nullptr;
  cl_long origin = 0;  // Of the array, in the whole.
};

class ArrayPlayer {
 public:
  ArrayPlayer(const std::vector<Kernel>& kernels, cl_uint length, const ArrayLoop& loop)
      : kernels_(kernels), length_(length), loop_(loop), random_(loop.seed), address_(rig().zeros(2)) {
    for (int i = 0; i < 3; ++i) {
      Words words(3 * length);
      std::ranges::generate(words, std::ref(random_));
      auto* const whole = wholes_.emplace_back(rig().buffer(words)).get();
      // These buffers are never freed: NVIDIA's bare driver crashes when they are, once their parts have overlapped.
      check(clRetainMemObject(whole));
      for (const cl_long offset : {0U, 3U, length, 2 * length}) views_.push_back({whole, offset, whole, offset});
      // Only the first buffer's parts overlap each other, which keeps their commands unfused.
      const bool overlap = i == 0 && loop.kind != ArrayLoop::Stencils;
      for (const cl_uint origin : {kAlignedWords, overlap ? length : 2 * length}) {
        const cl_buffer_region region{origin * sizeof(cl_uint), length * sizeof(cl_uint)};
        auto* const part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
        views_.push_back({part, 0, whole, origin});
      }
    }
  }

  std::vector<std::size_t> play() && {
    const auto start = random_;
    for (unsigned round = 0; round < loop_.rounds; ++round) {
      random_ = start;
      for (auto left = 6 + random_() % 6; left != 0; --left) step();
      temporaries_.clear();
    }
    check(clFinish(rig().queue));
    for (const auto& whole : wholes_) copies_.push_back(rig().read(whole));
    std::vector<std::size_t> hashes;
    for (const auto& words : copies_) {
      hashes.push_back(std::hash<std::string_view>()({reinterpret_cast<const char*>(words.data()), 4 * words.size()}));
    }
    return hashes;
  }

  void launch(std::size_t number, const View& z, const View& x, const View& y) {
    const auto& kernel = kernels_[number];
    cl_uint index = 0;
    for (const auto& view : {z, x, y})
      setArgument(kernel, index++, view.buffer), setArgument(kernel, index++, view.offset);
    setArgument(kernel, index++, static_cast<cl_uint>(random_()));
    setArgument(kernel, index++, cl_long{length_});
    const size_t items = number == kStridedKernel ? length_ / 4 : length_;
    check(clEnqueueNDRangeKernel(rig().queue, kernel, 1, nullptr, &items, &kArrayGroup, 0, nullptr, nullptr));
  }

  void launchThroughMemory(const View& z, const View& x, const View& y) {
    const View address{address_, 0, address_, 0};
    launch(kKeepKernel, address, x, x);
    launch(0, x, y, y);
    launch(kThroughKernel, z, address, y);
  }

  [[nodiscard]] const View& view(std::size_t index) const { return views_[index]; }

 private:
  [[nodiscard]] bool meet(const View& one, const View& other) const {
    return one.whole == other.whole && std::abs(one.origin - other.origin) < length_;
  }
  // The work-items of one launch must not race.
  [[nodiscard]] bool race(const View& written, const View& other, bool mayAlias) const {
    return meet(written, other) && (!mayAlias || written.origin != other.origin);
  }

  static View viewOf(cl_mem temporary) { return {temporary, 0, temporary, 0}; }
  View any() {
    if (temporaries_.empty() || random_() % 3 == 0) return views_[random_() % views_.size()];
    return viewOf(*std::next(temporaries_.begin(), static_cast<long>(random_() % temporaries_.size())));
  }
  View fresh() {
    const size_t bytes = length_ * sizeof(cl_uint);
    return viewOf(temporaries_.emplace_back(clCreateBuffer(rig().context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr)));
  }

  void step() {
    const bool hasTemporaries = loop_.kind == ArrayLoop::Temporaries;
    const auto choice = random_() % 16;
    const auto number = random_() % (hasTemporaries && choice > 3 ? kElementWiseKernels : kKeepKernel);
    const auto& kernel = kArrayKernels[number];
    const View x = any(), y = any();
    const bool isNew = hasTemporaries && kernel.writesAll && random_() % 4 != 0;
    if (kernel.writesY && race(y, x, true)) return;
    const View z = isNew ? fresh() : any();
    if (!isNew && choice == 0 && !meet(z, x)) {
      const size_t word = sizeof(cl_uint);
      check(clEnqueueCopyBuffer(rig().queue, x.buffer, z.buffer, x.offset * word, z.offset * word, length_ * word, 0,
                                nullptr, nullptr));
    } else if (choice == 1 && loop_.kind != ArrayLoop::Stencils && !meet(z, x) && !meet(z, y) && !meet(x, y)) {
      launchThroughMemory(z, x, y);
    } else if (!race(z, x, kernel.mayAlias) && !race(z, y, kernel.mayAlias)) {
      launch(number, z, x, y);
    }
    if (temporaries_.size() > 2) retireOldest();
  }

  // Some are read long after the launches that used them.
  void retireOldest() {
    if (random_() % 5 == 0) {
      check(clEnqueueReadBuffer(rig().queue, temporaries_.front(), CL_FALSE, 0, length_ * sizeof(cl_uint),
                                copies_.emplace_back(length_).data(), 0, nullptr, nullptr));
    }
    temporaries_.pop_front();
  }

  const std::vector<Kernel>& kernels_;
  const cl_uint length_;
  const ArrayLoop loop_;
  std::mt19937 random_;
  const Buffer address_;
  std::vector<Buffer> wholes_;
  std::vector<View> views_;
  std::list<Buffer> temporaries_;
  std::list<Words> copies_;
};

}  // namespace

ArrayStreams::ArrayStreams(unsigned seed) : length_(kAlignedWords << (seed % 2 == 1 ? 1 : 8)) {
  auto* const program = rig().build(arraySource(seed));
  for (const auto& kernel : kArrayKernels) kernels_.push_back(kernelOf(program, kernel.name));
}

void ArrayStreams::runEveryKernel() const {
  ArrayPlayer player(kernels_, length_, {});
  const auto &z = player.view(0), &x = player.view(2), &y = player.view(3);
  for (int round = 0; round < 2; ++round) {
    for (std::size_t number = 0; number <= kThroughKernel; ++number) {
      // These two follow each other, and agree on where the address is.
      number == kThroughKernel ? player.launch(number, x, z, y)
                               : player.launch(number, z, number == kKeepKernel ? y : x, y);
    }
    check(clFinish(rig().queue));
  }
}

std::vector<std::size_t> ArrayStreams::run(const ArrayLoop& loop) const {
  return ArrayPlayer(kernels_, length_, loop).play();
}

}  // namespace reprise::test
