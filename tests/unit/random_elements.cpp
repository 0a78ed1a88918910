// Seeded element-wise kernels, whose element functions must leave the same bits as they do on the driver.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "tests/support/paths.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/seeds.hpp"
#include "tests/support/summaries.hpp"

namespace reprise::test {
namespace {

constexpr unsigned kElementKernels = 21;
constexpr std::size_t kFloatsInBuffer = 1024;
constexpr const char* kElementParameters = "global float* a, global float* b, global float* c, int n, long skip";

// `@` stands for the work on element i. The second text leaves that work early.
constexpr std::array<std::pair<const char*, const char*>, 7> kElementForms = {{
    {"int i = get_global_id(0); if (i >= n) return; @", "return"},
    {"uint l = get_local_id(0); size_t i = get_group_id(0) * get_local_size(0) + l; if (i < n) { @ }", "return"},
    {"int lid = get_local_id(0); int gsize = get_global_size(0); int first = get_local_size(0)*get_group_id(0);"
     "long i; for (i = first + lid; i < n; i += gsize) { @ }",
     "continue"},
    {"for (ulong i = get_global_id(0); i < n; i += get_global_size(0)) { @ }", "continue"},
    {"uint i = get_global_id(0); while (i < n) { do { @ } while (0); i += get_global_size(0); }", "break"},
    {"ulong chunk = (n + get_global_size(0) - 1) / get_global_size(0); ulong first = get_global_id(0) * chunk;"
     "ulong end = first + chunk; if (n < end) end = n; for (ulong i = first; i < end; ++i) { @ }",
     "continue"},
    {"uint i = get_local_id(0) + (32 * get_group_id(0));"
     "for (uint k = 0; k < 4; k++) { if (i < n) { do { @ } while (0); i += 8; } }",
     "break"},
}};

class ElementGenerator {
 public:
  explicit ElementGenerator(unsigned seed) : random_(seed) {}

  std::string kernel(unsigned number) {
    const auto [form, leave] = kElementForms[number % kElementForms.size()];
    std::string work = "x[i] " + pick({"=", "+="}) + " " + value(2) + ";";
    for (unsigned count = random_() % 3; count > 0; --count) work.insert(0, statement(leave));
    std::string body = form;
    body.replace(body.find('@'), 1, work);
    return fmt::format(
        "#pragma OPENCL FP_CONTRACT {}\nkernel void k{}({}) {{\n{}"
        "global float* x = (global float*)((global char*)a + skip); global float2* y = (global float2*)b;\n{}\n}}\n",
        pick({"ON", "OFF"}), number, kElementParameters, pick({"", "", "#pragma OPENCL FP_CONTRACT OFF\n"}), body);
  }

 private:
  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }

  std::string value(unsigned depth) {
    if (depth == 0) return pick({"x[i]", "*(x + i)", "y[i + 1].x", "c[i]", "c[i]", "c[n - i]", "0.37f", "(float)i"});
    const std::string a = value(depth - 1);
    const std::string b = value(depth - 1);
    const std::string c = value(0);
    return pick({fmt::format("({} * {} + {})", a, b, c), fmt::format("({} - {} * {})", c, a, b),
                 fmt::format("({} > 1 ? {} : {})", c, a, b), fmt::format("halved(fmax({}, {}))", a, b),
                 fmt::format("as_float(as_int({}) & ~1)", a)});
  }

  std::string statement(const std::string& leave) {
    const std::string a = value(1);
    return pick({fmt::format("if (c[i] > 1.3f) {};", leave), fmt::format("if (i & 1) y[i + 1].y = {};", a),
                 fmt::format("y[i + 1] = (float2)({}, 2);", a), "x[i]++;",
                 fmt::format("for (int r = 0; r < 3; ++r) {{ x[i] *= 0.1f * {}; if (r == i) break; }}", a)});
  }

  std::mt19937 random_;
};

// Element functions use none of it.
constexpr const char* kStandInContext = R"(
typedef struct { int unused; } __rp_context;
#define __rp_get_global_id(context, d) 0
#define __rp_get_global_size(context, d) 1
#define __rp_get_local_id(context, d) 0
#define __rp_get_local_size(context, d) 1
#define __rp_get_group_id(context, d) 0
#define __rp_defers_store(context) false
#define __rp_defer_store(context, to, bits)
)";

// Loads the operands of one element, calls its function, and stores what that has written.
std::string callOfElement(const Module& module, std::size_t entry) {
  std::string loads;
  std::string stores;
  const auto& operands = module.entries[entry].elementWise.operands;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const std::string memory =
        fmt::format("((global {}*)((global char*){} + starts[{}]))[i]", operands[k].bytes == 4 ? "float" : "float2",
                    "abc"[operands[k].parameter], k);
    loads += fmt::format("e.written_{0} = false; e.value_{0} = {1}; arguments.a{2} = 0;", k,
                         operands[k].reads ? memory : "-1", operands[k].parameter);
    if (operands[k].writes) stores += fmt::format("if (e.written_{0}) {1} = e.value_{0};", k, memory);
  }
  return fmt::format(
      "if (which == {1}) {{ {0}arguments_{1} arguments = {{.a0 = (size_t)a, .a1 = (size_t)b, .a2 = (size_t)c, .a3 = n,"
      ".a4 = skip}}; {0}elements_{1} e; {2} {0}element_{1}(0, &arguments, i, &e); {3} }}\n",
      module.prefix, entry, loads, stores);
}

void checkElements(unsigned seed) {
  ElementGenerator generator(seed);
  std::vector<std::string> kernels;
  std::string source = "float halved(float x) { return x * 0.5f; }\n";
  const std::string head =
      fmt::format("kernel void chosen({}, int which, global long* starts) {{\n", kElementParameters);
  std::string wholeCalls = head;
  for (unsigned i = 0; i < kElementKernels; ++i) {
    source += kernels.emplace_back(generator.kernel(i));
    wholeCalls += fmt::format("if (which == {0}) k{0}(a, b, c, n, skip);\n", i);
  }
  const Module module = moduleWithSummaries(source);
  std::string elementCalls = head + "const size_t i = get_global_id(0); if (i >= starts[3]) return;\n";
  for (unsigned i = 0; i < kElementKernels; ++i) {
    ASSERT_EQ(module.entries[i].whyNotElementWise, "") << kernels[i];
    elementCalls += callOfElement(module, i);
  }
  const std::string interface = readFile(sourcePath("src/executor/cl/interface.cl"));
  cl_program whole = rig().build(source + wholeCalls + "}", "-w");
  cl_program byElement = rig().build(interface + kStandInContext + module.source + elementCalls + "}", "-w");

  std::mt19937 random(seed);
  std::vector<float> floats(kFloatsInBuffer);
  for (unsigned run = 0; run < 4 * kElementKernels; ++run) {
    const cl_int which = run % kElementKernels;
    const std::uint32_t items = 8 * (1 + random() % 12);
    const cl_int n = random() % 250;
    const cl_long skip = 4 * (random() % 5);
    SCOPED_TRACE(fmt::format("seed {}, {} work-items, n = {}:\n{}", seed, items, n, kernels[which]));
    const Entry& entry = module.entries[which];
    auto elements = graph::elementsOf(entry, launchWithValues(entry, lineOf(items, 8), {0, 0, 0, n, skip}));
    ASSERT_TRUE(elements);
    elements->starts.resize(4, 0);
    elements->starts[3] = elements->count;
    for (float& value : floats) value = std::uniform_real_distribution<float>(0.5, 1.5)(random);
    const auto resultOf = [&](cl_program program, std::size_t size) {
      const std::array buffers{rig().buffer(floats), rig().buffer(floats), rig().buffer(floats),
                               rig().buffer(elements->starts)};
      rig().run(kernelOf(program, "chosen", buffers[0], buffers[1], buffers[2], n, skip, which, buffers[3]), {size},
                {8});
      return std::array{rig().read(buffers[0]), rig().read(buffers[1]), rig().read(buffers[2])};
    };
    ASSERT_EQ(resultOf(byElement, 256), resultOf(whole, items));
  }
}

TEST(RandomElements, GiveWhatTheirKernelsGive) {
  unsetenv("OPENCL_LAYERS");
  const unsigned first = numberFrom("FIRST_SEED", 1);
  for (unsigned seed = first; seed < first + numberFrom("SEEDS", 1); ++seed) checkElements(seed);
}

}  // namespace
}  // namespace reprise::test
