// What the compiler says that kernels touch, and which of them are element-wise.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/support/summaries.hpp"

namespace reprise::test {
namespace {

struct SummaryCase {
  std::string body;
  std::string expected;
};

constexpr const char* kSummaryHelpers = R"(
typedef struct { int x, y; } Pair;
typedef struct { int key; int values[3]; } Record;
typedef union { struct { float x, y; } __attribute__((aligned(8))); struct { float real, imag; }; } Complex;
constant int kShift = 3;
constant int kTable[4] = {1, 2, 3, 4};
int get(global const int* p, int at) { return p[at]; }
void put(global int* p) { *p = 1; }
global int* row(global int* p, int r) { return p + r * 10; }
int twice(int x) { return 2 * x; }
int myId(void) { return get_global_id(0); }
void both(global int* p, int* sum) { *sum += *p; }
#define ID get_global_id(0)
#define SIZE get_global_size(0)
#define I int i = ID;
)";

// All are lowered as one program. The launch has n = 100 and size = {7, 9}.
std::vector<Entry> entriesFor(const std::vector<SummaryCase>& cases, const std::string& declarations = "") {
  std::string source = kSummaryHelpers + declarations;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    source +=
        fmt::format("\nkernel void k{}(global int* a, global int* b, int n, Pair size) {{\n{}\n}}", i, cases[i].body);
  }
  return moduleWithSummaries(source, "CL2.0").entries;
}

graph::Launch summaryLaunch(const Entry& entry, const graph::Range& range, std::int64_t n = 100) {
  return launchWithValues(entry, range, {0, 0, n, 7 + (std::int64_t{9} << 32)});
}

// Such as "a=0..9 b:*", in ints, for a write of a and a read of b anywhere.
std::string footprintText(const Entry& entry, const graph::Range& range, const graph::Box& box) {
  if (!entry.whyAccessesAreUnknown.empty()) return entry.whyAccessesAreUnknown;
  std::vector<graph::Extent> extents;
  graph::addFootprint(entry, summaryLaunch(entry, range), box, extents);
  std::set<std::tuple<std::uint32_t, bool, std::int64_t, std::int64_t>> sorted;
  for (const auto& extent : extents) sorted.emplace(extent.parameter, extent.writes, extent.begin, extent.end);
  std::vector<std::string> words;
  for (const auto& [parameter, writes, begin, end] : sorted) {
    const bool anywhere = end - begin >= std::int64_t{1} << 33;
    words.push_back(entry.parameters[parameter].name + (writes ? "=" : ":") +
                    (anywhere ? "*" : fmt::format("{}..{}", begin / 4, (end - 1) / 4)));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

// By default, of work-items 0 to 15 among 1024.
void expectFootprints(const std::vector<SummaryCase>& cases, const graph::Range& range = lineOf(1024, 16),
                      const graph::Box& box = {{0, 0, 0}, {16, 1, 1}}, const std::string& declarations = "") {
  const std::vector<Entry> entries = entriesFor(cases, declarations);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(footprintText(entries[i], range, box), cases[i].expected) << cases[i].body;
  }
}

TEST(Footprint, FollowsArithmetic) {
  expectFootprints({
      {"I a[i] = b[i + 1];", "a=0..15 b:1..16"},
      {"I a[i] += kTable[i & 3];", "a:0..15 a=0..15"},
      {"I a[(i + 1020) & (SIZE - 1)] = 0;", "a=0..11 a=1020..1023"},
      {"I a[(i + 1020) % SIZE] = 0;", "a=0..11 a=1020..1023"},
      {"uint i = ID; a[i - 1] = 0;", "a=0..14 a=4294967295..4294967295"},
      {"a[ID - 1] = 0;", "a=-1..14"},
      {"a[(uchar)(ID + 250)] = 0;", "a=0..9 a=250..255"},
      {"I a[clamp(i - 2, 0, n)] = b[min(i << kShift, n)];", "a=0..13 b:0..100"},
      {"I a[i / 4 + (i >> 3)] = b[i ^ 64];", "a=0..4 b:64..79"},
      {"I a[i << 33] = b[mad24(i, 2, n)];", "a=0..30 b:100..130"},
      {"I a[i % 2 ? i : n + i] = 0;", "a=0..15 a=100..115"},
      {"I int left = i - 1; if (left < 0) left = 0; a[left] = 0;", "a=0..14"},
      {"I a[i * size.y + size.x] = 0;", "a=7..142"},
      {"I if (n) size.x = b[0]; Pair copy = size; a[copy.x] = 0;", "a=* b:0..0"},
      {"I a[b[i]] = 0;", "a=* b:0..15"},
      {"I a[b[i] & 255] = 0;", "a=0..255 b:0..15"},
      {"I a[i / (n - 100)] = 0;", "a=*"},
      {"I int* p = &i; *p = n; a[i] = 0;", "a=*"},
  });
}

TEST(Footprint, FollowsPointers) {
  expectFootprints({
      {"a += n; *(a + ID) = get(b, ID + 2);", "a=100..115 b:2..17"},
      {"put(row(a, ID) + 1);", "a=1..151"},
      {"int sum = 0; both(b + 5, &sum); *a = sum;", "a=0..0 b:5..5"},
      {"(n ? a : b)[ID] = 0;", "a=0..15 b=0..15"},
      {"((global Record*)a)[ID].values[1] = ((global Pair*)b + ID)->y;", "a=2..62 b:1..31"},
      {"((global int4*)a)[ID].y = 0;", "a:0..63 a=0..63"},
      {"vstore3(vload4(ID, b).xyz, ID, a);", "a=0..47 b:0..63"},
      {"vstorea_half3_rtz((float3)(0), ID, (global half*)a);", "a=0..31"},
      {"atomic_inc(a + 3); frexp(1.0f, b + ID);", "a:3..3 a=3..3 b=0..15"},
      {"local int t[16]; event_t e = async_work_group_copy(t, b, 16, 0); wait_group_events(1, &e);", "b:*"},
      {"if (((size_t)a & 15) == 0 && a != b) *a = sizeof(b[9]);", "a=0..0"},
      {"global int *p = a, *q = a; for (int k = 0; k < n; ++k) { *p = 0; p = q; q = b; }", "a=* b=*"},
      {"global int* p = a; again: *p = 0; p = b; if (n--) goto again;", "a=* b=*"},
  });
}

TEST(Footprint, FollowsLoops) {
  expectFootprints({
      {"for (int k = 0; k < 4; ++k) a[ID * 4 + k] = 0;", "a=0..63"},
      {"for (int k = n; k >= 90; k -= 2) a[k] = 0;", "a=90..100"},
      {"for (size_t i = ID; i < n; i += SIZE) a[i] = 0;", "a=0..15"},
      {"I while (i < 5000) { a[i] = 0; i += SIZE; }", "a=0..4999"},
      {"for (int k = n; k < 50; ++k) a[k] = 0;", ""},
      {"for (uchar k = 250; k < 300; ++k) { a[k] = 0; if (k == 3) break; }", "a=0..255"},
      {"for (int k = 0; k < 4; ++k) { k += n; a[k] = 0; }", "a=*"},
      {"int k; for (k = 0; k < 4; ++k) {} a[k] = 0;", "a=*"},
      {"I for (int k = 0; k < 4; ++k) { a[i] = 0; i += 100; }", "a=0..315"},
      {"int at = 1; for (int k = 0; k < n; ++k) { a[at] = 0; at = 7; }", "a=*"},
      {"int at = 1; switch (n) { case 0: at = 9; case 1: a[at] = 0; }", "a=*"},
      {"int k = 50; switch (n) { case 0: for (k = 0; k < 4; ++k) { case 1: a[k] = 0; } }", "a=*"},
  });
}

TEST(Footprint, OfGroupsWhoseSizeIsOpen) {
  expectFootprints(
      {
          {"int l = get_local_id(0), first = get_local_size(0) * get_group_id(0); a[first + l] = 0;", "a=32..47"},
          {"a[n + get_group_id(0) * get_local_size(0) + get_local_id(0)] = b[ID];", "a=132..147 b:1032..1047"},
          {"a[get_group_id(0)] = b[get_local_id(0)];", "a=0..47 b:0..47"},
      },
      lineOf(1024, 0, 1000), {{32, 0, 0}, {48, 1, 1}});
}

TEST(Footprint, OfAStencil) {
  expectFootprints({{"int x = ID, y = get_global_id(1); a[y * n + x] = b[(y - 1) * n + x] + b[(y + 1) * n + x];",
                     "a=1000..1199 b:900..1099 b:1100..1299"}},
                   {2, {100, 100, 1}, {0, 0, 0}, {0, 0, 0}}, {{0, 10, 0}, {100, 12, 1}});
}

TEST(Footprint, IsUnknownWhereOtherMemoryIsInReach) {
  expectFootprints(
      {
          {"**(global int* global*)a = 0;", "it loads a pointer from memory"},
          {"*(global int*)(long)n = 0;", "it makes a pointer of an integer"},
          {"*(global int* global*)a = b;", "it stores a pointer in memory"},
          {"global int* both[2] = {a, b}; *both[n] = 0;", "it stores a pointer in memory"},
          {"global int* p = a; global int** q = &p; *q = b; *p = 0;", "it stores a pointer in memory"},
          {"*a = (size_t)b;", "it makes an integer of a pointer"},
          {"*a = counter;", "it uses a program-scope variable"},
          {"printf(\"%d\", n);", "it calls printf"},
          {"__asm__(\"nop\");", "it has assembly"},
          {"__builtin_memcpy(a, b, 8);", "it calls __builtin_memcpy"},
          {"while (*(volatile global int*)a == 0) {}", "it has a loop that may wait for other work-items"},
          {"enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *a = 0; });", "it enqueues or uses events"},
      },
      lineOf(16), {}, "global int counter;");
}

TEST(Footprint, StaysSmall) {
  std::string many;
  for (int i = 0; i < 100; ++i) many += fmt::format("a[ID + {}] = 0;", i);
  std::string doubling = "I";
  for (int i = 0; i < 100; ++i) doubling += " i = i + i;";
  std::string calls = "void f0(global int* p) { *p = 0; }";
  for (int i = 1; i < 40; ++i) calls += fmt::format("void f{0}(global int* p) {{ f{1}(p); f{1}(p + 1); }}", i, i - 1);
  expectFootprints({{many, "a=*"}, {doubling + "a[i] = 0;", "a=*"}, {"f39(a);", "it is too large to analyse"}},
                   lineOf(16), {}, calls);
}

// Such as "100 a=0 b:+4 late": the count, the operands with their starts in bytes, and readsAfterWriting.
std::string elementsText(const Entry& entry, const graph::Range& range, std::int64_t n = 100) {
  if (entry.elementWise.operands.empty()) return entry.whyNotElementWise;
  const auto elements = graph::elementsOf(entry, summaryLaunch(entry, range, n));
  if (!elements) return "not this launch";
  std::string text = std::to_string(elements->count);
  for (std::size_t i = 0; i < elements->starts.size(); ++i) {
    const ElementWise::Operand& operand = entry.elementWise.operands[i];
    text += fmt::format(" {}{}{}{}", entry.parameters[operand.parameter].name, operand.reads ? ":" : "",
                        operand.writes ? "=" : "", elements->starts[i]);
  }
  return text + (entry.elementWise.readsAfterWriting ? " late" : "");
}

void expectElements(const std::vector<SummaryCase>& cases) {
  const std::vector<Entry> entries = entriesFor(cases);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(elementsText(entries[i], lineOf(64, 16)), cases[i].expected) << cases[i].body;
  }
}

constexpr const char* kPyOpenClLoop =
    "int lid = get_local_id(0); int gsize = SIZE; int first = get_local_size(0)*get_group_id(0); long i;"
    "global int* x = (global int*)((global char*)a + 8);; for (i = first + lid; i < n; i += gsize) { x[i] = b[i]; } ;";
constexpr const char* kTiledLoop =
    "uint index = get_local_id(0) + (64 * get_group_id(0));"
    "for (uint i = 0; i < 4; i++) { if (index < n) { a[index] = b[index]; index += 16; } }";

TEST(ElementWiseKernel, HasOneOfTheKnownForms) {
  expectElements({
      {"I if (i >= n) return; a[i] = twice(b[i]) + i;", "64 a=0 b:0"},
      {"a[ID + n] += b[0] + b[ID];", "64 a:=400"},
      {"I a[i] = 0; a[i] = b[i - 1];", "64 a=0 b:-4 late"},
      {"I a[i] = get(b, i);", "64 a=0"},
      {"I for (int k = 0; k < n; ++k) a[i] = b[i];", "64 a=0 b:0 late"},
      {"((global int4*)a)[ID].x = ((global Complex*)b + ID)->imag;", "64 a:=0 b:0"},
      {"int l = get_local_id(0); a[get_group_id(0) * get_local_size(0) + l] = 0;", "64 a=0"},
      {kPyOpenClLoop, "100 a=8 b:0"},
      {"\n#pragma unroll 2\nfor (ulong i = ID; i < n; i += SIZE) { if (b[i]) continue; a[i] = 1; }", "100 a=0 b:0"},
      {"ulong chunk = (n + SIZE - 1) / SIZE, first = ID * chunk, end = first + chunk; if (n < end) end = n;"
       "for (ulong i = first; i < end; ++i) a[i] = 0;",
       "100 a=0"},
      {"size_t first = ID * 2, end = min((size_t)999, first + 2); for (size_t i = first; i < end; ++i) a[i] = 0;",
       "128 a=0"},
      {kTiledLoop, "100 a=0 b:0"},
  });
}

TEST(ElementWiseKernel, SaysWhyNot) {
  const std::string loop = "for (int i = ID; i < n; i += SIZE) ";
  const std::string elsewhere = "it writes a, and touches more of it than its own element";
  const std::string carried = "it carries a value from one element to the next";
  const std::string ids = "it uses an id or a size other than as its index";
  expectElements({
      {"I a[i] = a[i + 1];", elsewhere},
      {"I a[2 * i] = 0;", elsewhere},
      {"I a[i++] = 0;", elsewhere},
      {"I (n ? a : b)[i] = 0;", elsewhere},
      {"I put(a + i);", "it writes a, and a function touches it through a pointer"},
      {"I if (a) a[i] = 0;", "it writes a, and looks at its address"},
      {"((global int8*)a)[ID] = 0;", "it writes a, whose elements are not one aligned type of up to 16 bytes"},
      {"I a[i] = 0; barrier(CLK_GLOBAL_MEM_FENCE);", "it has a barrier or local memory"},
      {"I atomic_inc(a + i);", "it uses atomics"},
      {"((volatile global int*)a)[ID] = 0;", "it uses volatile memory"},
      {"a[myId()] = 0;", "a function that it calls asks for an id or a size"},
      {"int x = *b;", "it writes nothing"},
      {"a[ID] = get_local_id(0);", ids},
      {"int x = 0, *p = &x; x = SIZE; a[ID] = *p;", ids},
      {"if (get_group_id(0) == 1) return; a[ID] = 0;", ids},
      {loop + "a[i] = ID;", ids},
      {"if (ID > 3) return;" + loop + "a[i] = 0;", ids},
      {"int sum = 0;" + loop + "a[i] = sum += b[i];", carried},
      {"int sum[1] = {0};" + loop + "a[i] = ++*sum;", carried},
      {"int* sum = (int[]){0};" + loop + "a[i] = ++*sum;", carried},
      {loop + "{ if (b[i]) break; a[i] = 0; }", "it may leave its loop early"},
      {loop + "{ if (b[i]) return; a[i] = 0; }", "it may leave its loop early"},
  });
}

TEST(ElementWiseKernel, DependsOnTheLaunch) {
  const auto entries = entriesFor({{"I a[i] = 0;", ""},
                                   {kPyOpenClLoop, ""},
                                   {kTiledLoop, ""},
                                   {"for (int i = ID; i < n; i += SIZE) a[i] = 0;", ""},
                                   {"a[(uchar)(ID + n)] = 0;", ""},
                                   {"*(global int*)((global char*)a + n + 4 * ID) = 0;", ""}});
  const std::string refused = "not this launch";
  EXPECT_EQ(elementsText(entries[0], lineOf(100, 16)), "100 a=0");
  EXPECT_EQ(elementsText(entries[0], lineOf(64, 0, 1)), refused);
  EXPECT_EQ(elementsText(entries[0], {2, {8, 8, 1}, {0, 0, 0}, {0, 0, 0}}), refused);
  EXPECT_EQ(elementsText(entries[0], lineOf(3'000'000'000)), refused);
  EXPECT_EQ(elementsText(entries[1], lineOf(64)), "100 a=8 b:0");
  EXPECT_EQ(elementsText(entries[1], lineOf(64), -5), "0 a=8 b:0");
  EXPECT_EQ(elementsText(entries[1], lineOf(60, 16)), refused);
  EXPECT_EQ(elementsText(entries[2], lineOf(16, 16)), "64 a=0 b:0");
  EXPECT_EQ(elementsText(entries[2], lineOf(64, 32)), refused);
  EXPECT_EQ(elementsText(entries[2], lineOf(64)), refused);
  EXPECT_EQ(elementsText(entries[3], lineOf(64), INT32_MAX - 10), refused);
  EXPECT_EQ(elementsText(entries[4], lineOf(156)), "156 a=400");
  EXPECT_EQ(elementsText(entries[4], lineOf(157)), refused);
  EXPECT_EQ(elementsText(entries[5], lineOf(64), 8), "64 a=8");
  EXPECT_EQ(elementsText(entries[5], lineOf(64), 6), refused);
}

}  // namespace
}  // namespace reprise::test
