// Seeded kernels, whose footprints must cover the addresses that a twin of each logs on the driver.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/support/rig.hpp"
#include "tests/support/seeds.hpp"
#include "tests/support/summaries.hpp"

namespace reprise::test {
namespace {

constexpr unsigned kTracedKernels = 60;
constexpr std::size_t kLoggedPerItem = 24;

// The kernels have no undefined arithmetic. They are only analysed, and their twins only compute addresses.
class AddressGenerator {
 public:
  explicit AddressGenerator(unsigned seed) : random_(seed) {}

  std::string body() {
    variables_ = {"i"};
    changeable_.clear();
    return fmt::format("{} i = get_global_id(0);\n", pick({"int", "uint", "size_t", "long"})) + block(2);
  }

 private:
  unsigned below(std::size_t limit) { return random_() % limit; }
  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }
  std::string type() {
    return pick({"int", "int", "uint", "uint", "long", "ulong", "short", "ushort", "char", "uchar"});
  }

  std::string leaf() {
    if (below(2) == 0) return pick(variables_);
    return pick({"n", "m", "1", "3", "64", "250", "(-2)", "0xfffffff0U", "get_global_id(1)", "get_local_id(0)",
                 "get_group_id(0)", "get_global_size(0)", "get_local_size(0)", "get_num_groups(0)",
                 "get_global_offset(0)", "(get_group_id(0) * get_local_size(0) + get_local_id(0))"});
  }

  std::string number(unsigned depth) {
    if (depth == 0 || below(5) == 0) return leaf();
    const std::string a = number(depth - 1);
    const std::string b = number(below(depth));
    const std::string t = type();
    switch (below(12)) {
      case 0:
        return fmt::format("(({}){})", t, a);
      case 1:
        return fmt::format("({} {} {})", a, pick({"/", "%"}),
                           pick({"m", "7", "(-3)", "get_global_size(0)", "(i % 3 + 4)"}));
      case 2:
        return fmt::format("({} & {})", a, pick({"15", "(get_global_size(0) - 1)", "~7", "0xf0", b}));
      case 3:
        return fmt::format("({} {} {})", a, pick({"|", "^"}), b);
      case 4:
        return fmt::format("({} {} {})", a, pick({"<<", ">>"}), pick({"1", "4", "35", b}));
      case 5:
        return fmt::format("{0}(({1}){2}, ({1}){3})", pick({"min", "max"}), t, a, b);
      case 6:
        return fmt::format("({0} {1} {2} ? {3} : {0})", a, pick({"<", ">=", "=="}), b, pick({b, leaf()}));
      case 7:
        return fmt::format("(~{})", a);
      case 8:
      case 9:
        return fmt::format("((short){} {} (short){})", a, pick({"+", "-", "*"}), b);
      default:
        return fmt::format("(({0}){1} {2} ({0}){3})", pick({"uint", "ulong"}), a, pick({"+", "+", "-", "*"}), b);
    }
  }

  std::string access() {
    const std::string base = pick({"a", "b"});
    const std::string index = number(below(4));
    const std::string object =
        pick({fmt::format("{}[{}]", base, index), fmt::format("*({} + {} - 2)", base, index),
              fmt::format("((global short*)({} + m))[{}]", base, index),
              fmt::format("((global Pair*){})[{}].y", base, index), fmt::format("*moved({}, {})", base, index)});
    return fmt::format("{}({}, {});\n", pick({"READ", "WRITE"}), base, object);
  }

  // A loop that wraps around or never steps ends when the log is full.
  std::string loop(unsigned depth) {
    const std::string counter = fmt::format("v{}", names_++);
    const bool down = below(3) == 0;
    const std::string head = fmt::format("for ({0} {1} = {2}; {1} {3}{4} {5}; {1} {6}= {7}U)", type(), counter,
                                         pick({"0", "0", "9", number(1)}), down ? ">" : "<", pick({"", "="}),
                                         pick({"4", number(1)}), down ? "-" : "+", pick({"1", "1", "3", "100"}));
    variables_.push_back(counter);
    const std::string first = access();
    const std::string text = head + " { STOP_IF_FULL " + first + block(depth - 1) + "}\n";
    variables_.pop_back();
    return text;
  }

  std::string statement(unsigned depth) {
    const unsigned kind = below(depth > 0 ? 9 : 6);
    if (kind < 2) {
      const std::string text = fmt::format("{} v{} = {};\n", type(), names_, number(2));
      variables_.push_back(fmt::format("v{}", names_++));
      changeable_.push_back(variables_.back());
      return text;
    }
    if (kind < 4 && !changeable_.empty()) {
      return pick(changeable_) + pick({" = " + number(2), " += 5UL", " ^= " + leaf()}) + ";\n";
    }
    if (kind < 6) return access();
    if (kind > 6) return loop(depth);
    const std::string test = number(1) + " < " + leaf();
    const std::string first = block(depth - 1);
    return fmt::format("if ({}) {{ {} }} else {{ {} }}\n", test, first, block(depth - 1));
  }

  std::string block(unsigned depth) {
    const std::size_t variables = variables_.size();
    const std::size_t changeable = changeable_.size();
    std::string text;
    for (unsigned count = below(depth + 2); count > 0; --count) text += statement(depth);
    text += access();
    variables_.resize(variables);
    changeable_.resize(changeable);
    return text;
  }

  std::mt19937 random_;
  unsigned names_ = 0;
  std::vector<std::string> variables_;
  std::vector<std::string> changeable_;
};

constexpr const char* kTracedPrelude = R"(
typedef struct { int x, y; } Pair;
global int* moved(global int* p, long by) { return p + by; }
)";
constexpr const char* kAccessingMacros = R"(
#define READ(base, object) sum += (object)
#define WRITE(base, object) (object) = sum
#define STOP_IF_FULL
)";
constexpr const char* kLoggingMacros = R"(
__attribute__((noinline)) int note(global long4* log, int count, long4 access) {
  if (count < LOGGED) log[count] = access;
  return count + 1;
}
#define NOTE(base, object, writes) \
  count = note(log, count, (long4)(base == b, writes, (size_t)&(object) - (size_t)base, sizeof(object)))
#define READ(base, object) NOTE(base, object, 0)
#define WRITE(base, object) NOTE(base, object, 1)
#define STOP_IF_FULL if (count >= LOGGED) return;
kernel void twin(global int* a, global int* b, int n, uint m, int which, global long4* log) {
  log += LOGGED * ((get_global_id(1) - get_global_offset(1)) * get_global_size(0) + get_global_id(0) - get_global_offset(0));
  int count = 0;
)";

struct LoggedAccess {
  cl_long parameter;
  cl_long writes;
  cl_long offset;
  cl_long bytes;  // 0 in an unused place.
};

struct Tightness {
  unsigned footprints = 0;
  unsigned tight = 0;
};

void expectCovered(const std::vector<graph::Extent>& extents, const std::vector<LoggedAccess>& log,
                   const graph::Range& range, const graph::Box& box, Tightness& tightness) {
  std::map<std::pair<cl_long, cl_long>, std::pair<cl_long, cl_long>> hulls;
  for (std::size_t place = 0; place < log.size(); ++place) {
    const std::size_t x = place / kLoggedPerItem % range.items[0];
    const std::size_t y = place / kLoggedPerItem / range.items[0];
    const LoggedAccess& access = log[place];
    if (access.bytes == 0 || x < box.first[0] || x >= box.end[0] || y < box.first[1] || y >= box.end[1]) continue;
    if (access.offset < -graph::kFarthestByte || access.offset > graph::kFarthestByte - access.bytes) continue;
    const cl_long end = access.offset + access.bytes;
    ASSERT_TRUE(std::ranges::any_of(extents,
                                    [&](const graph::Extent& extent) {
                                      return extent.parameter == access.parameter &&
                                             extent.writes == (access.writes != 0) && extent.begin <= access.offset &&
                                             end <= extent.end;
                                    }))
        << "work-item " << x << ", " << y << " touches byte " << access.offset << " of parameter " << access.parameter;
    auto& hull = hulls.try_emplace({access.parameter, access.writes}, access.offset, end).first->second;
    hull = {std::min(hull.first, access.offset), std::max(hull.second, end)};
  }
  for (const auto& known : hulls) {
    ++tightness.footprints;
    tightness.tight += std::ranges::none_of(extents, [&](const graph::Extent& extent) {
      return std::pair<cl_long, cl_long>(extent.parameter, extent.writes) == known.first &&
             (extent.begin < known.second.first || extent.end > known.second.second);
    });
  }
}

void checkFootprints(unsigned seed, Tightness& tightness) {
  AddressGenerator generator(seed);
  std::vector<std::string> bodies;
  std::string kernels = std::string(kTracedPrelude) + kAccessingMacros;
  std::string twin = fmt::format("#define LOGGED {}\n{}{}", kLoggedPerItem, kTracedPrelude, kLoggingMacros);
  for (unsigned i = 0; i < kTracedKernels; ++i) {
    bodies.push_back(generator.body());
    kernels += fmt::format("kernel void k{}(global int* a, global int* b, int n, uint m) {{ uint sum = 0; {} }}\n", i,
                           bodies[i]);
    twin += fmt::format("if (which == {}) {{ {} return; }}\n", i, bodies[i]);
  }
  const Module module = moduleWithSummaries(kernels);
  cl_program program = rig().build(twin + "}", "-w -cl-opt-disable");
  const Buffer a = rig().zeros(1);
  const Buffer b = rig().zeros(1);

  // One local size, since PoCL compiles the twin again for each.
  std::mt19937 random(seed);
  for (unsigned run = 0; run < 3 * kTracedKernels; ++run) {
    const cl_int which = run % kTracedKernels;
    const Entry& entry = module.entries[which];
    SCOPED_TRACE(fmt::format("seed {}, run {}:\n{}", seed, run, bodies[which]));
    ASSERT_EQ(entry.whyAccessesAreUnknown, "");
    const std::uint32_t width = run % 2 == 0 ? 64 : 8 * (1 + random() % 9);
    const graph::Range range{2, {width, 2, 1}, {8, 1, 1}, {1 + random() % 2 * 240, 0, 0}};
    const cl_int n = static_cast<cl_int>(random() % 300) - 40;
    const cl_uint m = 1 + random() % 40;
    const Buffer log = rig().buffer(std::vector<LoggedAccess>(kLoggedPerItem * width * 2));
    rig().run(kernelOf(program, "twin", a, b, n, m, which, log), {width, 2}, {8, 1}, {range.offset[0], 0});
    const auto logged = rig().read<LoggedAccess>(log);
    graph::Launch launch = launchWithValues(entry, range, {0, 0, n, m});
    for (unsigned trial = 0; trial < 8; ++trial) {
      if (trial == 6) launch.range.group = {0, 0, 0};
      const std::uint32_t first = random() % width;
      const std::uint32_t end = first + 1 + (trial < 2 ? 0 : random() % (width - first));
      const graph::Box box{{first, trial % 2, 0}, {end, 2, 1}};
      std::vector<graph::Extent> extents;
      graph::addFootprint(entry, launch, box, extents);
      ASSERT_NO_FATAL_FAILURE(expectCovered(extents, logged, range, box, tightness)) << "n = " << n << ", m = " << m;
    }
  }
}

TEST(RandomFootprints, CoverWhatKernelsTouch) {
  unsetenv("OPENCL_LAYERS");
  Tightness tightness;
  const unsigned first = numberFrom("FIRST_SEED", 1);
  for (unsigned seed = first; seed < first + numberFrom("SEEDS", 1); ++seed) checkFootprints(seed, tightness);
  RecordProperty("tight", fmt::format("{} of {}", tightness.tight, tightness.footprints));
  EXPECT_GT(3 * tightness.tight, tightness.footprints);
}

}  // namespace
}  // namespace reprise::test
