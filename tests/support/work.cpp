#include "tests/support/work.hpp"

#include <algorithm>

#include "tests/support/paths.hpp"

namespace reprise::test {

const std::string& nestedSource() {
  static const std::string text = readFile(sourcePath("tests/support/work.cl"));
  return text;
}

std::string lineMarked(const std::string& mark) {
  return std::to_string(1 + std::ranges::count(nestedSource().substr(0, nestedSource().find("// @" + mark)), '\n'));
}

bool runChain(const Rig& on, cl_program nested, cl_uint depth) {
  const Buffer state = on.zeros(1);
  on.run(kernelOf(nested, "descend", state, 0U, depth), {1});
  cl_uint expected = 0;
  for (cl_uint level = 0; level < depth; ++level) expected = expected * 31U + level;
  return on.read(state) == Words{expected};
}

const std::string& loopSource() {
  static const std::string text = R"(
kernel void mirror(global const uint* from, global uint* to) { to[get_global_id(0)] = from[1 - get_global_id(0)] * 3; }
kernel void advance(global const uint* from, global uint* to, uint round) {
  to[get_global_id(0)] = from[get_global_id(0)] + round + get_global_id(0);
})";
  return text;
}

bool runHostLoop(const Rig& on, cl_program loop, cl_uint rounds, cl_uint step) {
  const Buffer words = on.zeros(2), spare = on.zeros(2);
  const Kernel mirror = kernelOf(loop, "mirror", words, spare), advance = kernelOf(loop, "advance", spare, words);
  cl_uint first = 0, second = 0;
  for (cl_uint round = 0; round < rounds; ++round) {
    on.launch(mirror, {2});
    setArgument(advance, 2, round * step);
    on.launch(advance, {2});
    first = std::exchange(second, first * 3 + round * step + 1) * 3 + round * step;
  }
  return on.read(words) == Words{first, second};
}

}  // namespace reprise::test
