// usage: quicksort [KEYS]
// Sorts keys in several orders, those that are the worst for a plain quicksort among them.
#include <algorithm>
#include <cstdint>

#include "example.hpp"

namespace {

constexpr const char* kSource =
#include "embedded/quicksort.cl.inc"
    ;
constexpr cl_uint kTile = 2048;

std::uint64_t scramble(std::uint64_t value) {
  value = (value + 1) * 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 31)) * 0xbf58476d1ce4e5b9;
  return value ^ (value >> 29);
}

// The same for any order of the same keys.
std::uint64_t fingerprint(const std::vector<cl_uint>& keys) {
  std::uint64_t sum = 0;
  for (const cl_uint key : keys) sum += scramble(key);
  return sum;
}

struct Pattern {
  const char* name;
  cl_uint (*key)(cl_uint index);
};

constexpr Pattern kPatterns[] = {
    {"random (first run)", [](cl_uint i) { return static_cast<cl_uint>(scramble(i)); }},
    {"random", [](cl_uint i) { return static_cast<cl_uint>(scramble(~i)); }},
    {"sorted", [](cl_uint i) { return i; }},
    {"reversed", [](cl_uint i) { return ~i; }},
    {"all equal", [](cl_uint) { return cl_uint{7}; }},
    {"16 values", [](cl_uint i) { return static_cast<cl_uint>(scramble(i) % 16); }},
};

bool sortAll(const std::vector<std::string>& arguments) {
  const cl_uint count = arguments.empty() ? 1 << 20 : example::parseCount(arguments[0], 1, 1 << 30);
  const cl::Program program = example::buildWithDeviceQueue(kSource);
  const cl::Buffer spare(CL_MEM_READ_WRITE, count * sizeof(cl_uint));
  const cl::Buffer totals(CL_MEM_READ_WRITE, (count / kTile + 1) * sizeof(cl_uint2));

  std::vector<cl_uint> input(count);
  const cl::Buffer keys(CL_MEM_READ_WRITE, count * sizeof(cl_uint));
  for (const Pattern& pattern : kPatterns) {
    for (cl_uint i = 0; i < count; ++i) input[i] = pattern.key(i);
    cl::enqueueWriteBuffer(keys, CL_TRUE, 0, count * sizeof(cl_uint), input.data());
    const double milliseconds = example::launchParent(program, "sort", keys, spare, totals, 0U, count, 0U);
    const auto output = example::download(keys);
    const bool right = std::ranges::is_sorted(output) && fingerprint(output) == fingerprint(input);
    std::printf("%u keys, %-19s %10.2f ms  %s\n", count, pattern.name, milliseconds, right ? "right" : "WRONG");
    if (!right) return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) { return example::exitStatusOf(sortAll, argc, argv); }
