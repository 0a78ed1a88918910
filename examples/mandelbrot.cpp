// usage: mandelbrot [WIDTH [PICTURE.ppm]]
// Draws the Mandelbrot set, spending work only where the picture has detail.
#include <bit>
#include <cmath>
#include <cstdint>
#include <fstream>

#include "example.hpp"

namespace {

constexpr const char* kSource =
#include "embedded/mandelbrot.cl.inc"
    ;
constexpr int kSplit = 4, kSmallest = 32, kOne = 1 << 26;
constexpr cl_uint kLimit = 256;

struct Picture {
  int width;
  std::vector<cl_uint> times;

  [[nodiscard]] cl_uint escapeTime(int column, int row) const {
    const int step = 3 * kOne / width, cx = column * step - 9 * (kOne / 4), cy = row * step - 3 * (kOne / 2);
    std::int64_t x = 0, y = 0;
    for (cl_uint time = 0; time < kLimit; ++time) {
      const std::int64_t xx = x * x >> 26, yy = y * y >> 26;
      if (xx + yy > 4 * kOne) return time;
      y = (x * y >> 25) + cy;
      x = xx - yy + cx;
    }
    return kLimit;
  }

  [[nodiscard]] bool hasPlainBorder(int left, int top, int side) const {
    const cl_uint corner = escapeTime(left, top);
    for (int along = 0; along < side; ++along) {
      for (const int across : {0, side - 1}) {
        if (escapeTime(left + along, top + across) != corner) return false;
        if (escapeTime(left + across, top + along) != corner) return false;
      }
    }
    return true;
  }

  // Follows the kernel's decisions on the host.
  [[nodiscard]] bool isRight(int left, int top, int side) const {
    const bool plain = side < width && hasPlainBorder(left, top, side);
    const int part = plain || side <= kSmallest ? 1 : side / kSplit;
    const cl_uint corner = escapeTime(left, top);
    for (int row = top; row < top + side; row += part) {
      for (int column = left; column < left + side; column += part) {
        const bool right = part > 1 ? isRight(column, row, part)
                                    : times[row * width + column] == (plain ? corner : escapeTime(column, row));
        if (!right) return false;
      }
    }
    return true;
  }

  void save(const std::string& path) const {
    std::ofstream file(path, std::ios::binary);
    file << "P6\n" << width << ' ' << width << "\n255\n";
    for (const cl_uint time : times) {
      const double glow = time == kLimit ? 0 : std::log1p(time) / std::log1p(kLimit);
      for (const double power : {2.5, 1.6, 0.8}) file.put(static_cast<char>(std::lround(255 * std::pow(glow, power))));
    }
    if (!file.flush()) throw std::runtime_error("cannot write " + path);
  }
};

bool draw(const std::vector<std::string>& arguments) {
  const cl_uint width = arguments.empty() ? 2048 : example::parseCount(arguments[0], 64, 16384);
  if (!std::has_single_bit(width)) throw std::runtime_error("the width must be a power of two");
  const std::string path = arguments.size() > 1 ? arguments[1] : "mandelbrot.ppm";

  const cl::Program program = example::buildWithDeviceQueue(kSource);
  const cl::Buffer times = example::upload(std::vector<cl_uint>(std::size_t{width} * width, kLimit + 1));
  const double milliseconds = example::launchParent(program, "split", times, width, 0U, 0U, width);
  const Picture picture{static_cast<int>(width), example::download(times)};
  picture.save(path);
  const bool right = picture.isRight(0, 0, picture.width);
  std::printf("%s, %u by %u pixels %10.2f ms  %s\n", path.c_str(), width, width, milliseconds,
              right ? "right" : "WRONG");
  return right;
}

}  // namespace

int main(int argc, char** argv) { return example::exitStatusOf(draw, argc, argv); }
