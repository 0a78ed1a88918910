// The compiler alone: its diagnostics, what it says of entries, and its output where no driver here could tell.
#include <gmock/gmock.h>

#include <random>

#include "compiler/compiler.hpp"
#include "tests/support/paths.hpp"

namespace reprise::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

CompileRequest requestFor(const std::string& source, const std::string& version) {
  CompileRequest request;
  request.units.push_back({{"test.cl", source}, {"-cl-std=" + version, "-I" + sourcePath("tests/api/language")}, {}});
  request.target.triple = "nvptx64--nvcl";
  request.target.extensions = {"cl_khr_fp64", "cl_khr_subgroups"};
  request.target.features = {"__opencl_c_device_enqueue", "__opencl_c_generic_address_space"};
  request.target.native = {true, true, true, true, true};
  request.target.outputVersion = version == "CL1.2" ? 120 : 200;
  request.goal = CompileGoal::Lower;
  return request;
}

CompileResult compile(const std::string& source, const std::string& version = "CL2.0") {
  return compiler::compile(requestFor(source, version));
}

Module lower(const std::string& source, const std::string& version = "CL1.2") {
  CompileResult result = compile(source, version);
  if (!result.success) throw std::runtime_error(source + "\n" + result.log);
  return std::move(result.module);
}

std::string kernelWith(const std::string& body) {
  return "kernel void k(global int* p, global const int* table, int n) {\n" + body + "\n}\n";
}

Entry factsOf(const std::string& body, const std::string& helpers = "") {
  return lower(helpers + kernelWith(body)).entries.front();
}

// `@` marks where the caret belongs.
void expectError(std::string source, const std::string& message) {
  const std::size_t at = source.find('@');
  source.erase(at, 1);
  const std::size_t column = at - (source.rfind('\n', at) + 1);
  const auto line = std::count(source.begin(), source.begin() + at, '\n') + 1;
  const CompileResult result = compile(source);
  EXPECT_FALSE(result.success) << source;
  EXPECT_THAT(result.log,
              AllOf(HasSubstr("test.cl:" + std::to_string(line) + ":" + std::to_string(column + 1) + ": error: "),
                    HasSubstr(message), HasSubstr("^"), Not(HasSubstr("__rp"))));
}

std::string enqueue(const std::string& rest) {
  return "\nenqueue_kernel(get_default_queue(), 0, ndrange_1D(1), " + rest + ";";
}

TEST(Diagnostics, CapturedMemoryOfTheParent) {
  expectError(kernelWith("private int* own = &n;" + enqueue("^{ *p = *@own; })")),
              "'own', which points to the parent's private");
  expectError(kernelWith("local int cells[4]; local int* q = cells;" + enqueue("^{ *p = *@q; })")), "parent's local");
  expectError(kernelWith("int* generic_one = &n + 1;" + enqueue("^{ *p = *@generic_one; })")), "parent's private");
  expectError(kernelWith("int cells[2] = {0};" + enqueue("^{ *p = @cells[0]; })")), "put the array in a struct");
  expectError(kernelWith("local int cells[2];" + enqueue("^{ *p = @cells[0]; })")), "parent's local");
  expectError(kernelWith("private int* own = &n; void (^b)(void) = ^{ ^{ *p = *@own; }(); };" + enqueue("b)")),
              "private");
  expectError(kernelWith("event_t copy = 0;" + enqueue("^{ event_t same = @copy; })")), "event_t");
}

TEST(Diagnostics, MemoryOfTheParentInACapturedStruct) {
  const auto with = [](const std::string& body) {
    return "typedef struct { int count; int* any; private int* own; local int* cells[2]; } Inner;\n"
           "typedef struct { Inner inner; } Outer;\n" +
           kernelWith("local int cell; " + body);
  };
  expectError(with("Inner s = {0, p, &n};" + enqueue("^{ *p = *s.@own; })")), "'own' in the captured 's'");
  expectError(with("Outer s; s.inner.cells[1] = &cell;" + enqueue("^{ *p = *s.inner.@cells[1]; })")), "parent's local");
  expectError(with("Outer s = {{.any = &n}};" + enqueue("^{ *p = *s.inner.@any; })")), "parent's private");
  expectError(with("Inner s; s.any = &cell;" + enqueue("^{ ^{ *p = *s.@any; }(); })")), "parent's local");
  for (const std::string& valid : {"Inner s = {0, &n, &n};" + enqueue("^{ *p = s.count + sizeof(*s.own); })"),
                                   "Inner s = {0, &n}; s.any = p;" + enqueue("^{ *s.any = 1; })"),
                                   "Inner s = {0, &n}, t = {0, p}; s = t;" + enqueue("^{ *s.any = 1; })"),
                                   "Inner s = {0, &n}; int** at = &s.any; *at = p;" + enqueue("^{ *s.any = 1; })"),
                                   enqueue("^{ int mine = 1; Inner s = {0, &mine, &mine}; *p = *s.any + *s.own; })")}) {
    const CompileResult result = compile(with(valid));
    EXPECT_TRUE(result.success) << valid << result.log;
  }
}

TEST(Diagnostics, LocalSizes) {
  expectError(kernelWith("clk_event_t e;" + enqueue("0, 0, &e, ^(local void* a) {}@)")), "1 expected, 0 given");
  expectError(kernelWith(enqueue("^(local void* a, local void* b) {}, 4U)").insert(1, "@")), "local size");
}

TEST(Diagnostics, WhatBlocksCannotDo) {
  expectError(kernelWith("void (^b)(void) = ^{};\nb @= ^{};"), "const");
  expectError(kernelWith("void (^@b)(void);"), "must be initialized");
  expectError(kernelWith(enqueue("^{ n @= 1; })")), "not assignable");
}

TEST(Diagnostics, Recursion) {
  expectError("int f(int n) { return n ? @f(n - 1) : 0; }\n" + kernelWith("*p = f(n);"), "recursive");
}

TEST(Diagnostics, AFunctionWithoutAParameterList) {
  expectError("typedef int F(int); F @f; int f(int x) { return x; }\n" + kernelWith("*p = f(n);"),
              "in its parentheses");
}

TEST(Diagnostics, AFunctionWithoutABody) {
  expectError("int absent(void);\n" + kernelWith("*p = @absent();"), "'absent' is declared but never defined");
  EXPECT_TRUE(compile("int absent(void); int unused(void) { return absent(); }" + kernelWith("")).success);
}

TEST(Diagnostics, AConstantPointerThatMustStayOne) {
  expectError("void say(constant char* text) {}\nkernel void k(constant int* in, global int* p) { say(\"hi\");" +
                  enqueue("^{ *p = *@in; })") + "}",
              "declare it 'global const'");
}

TEST(Diagnostics, NameTheHeaderAndCountLinesAsAnEditorDoes) {
  CompileRequest request =
      requestFor("/* one\r\n two */\r\n#define A \\\r\n 1\r\n#include \"h.h\"\r\nconstant int b = y;", "CL2.0");
  request.units[0].headers = {{"h.h", "\n\n\n\n\n\n\n\nconstant int a = x;"}};
  EXPECT_THAT(compiler::compile(request).log, AllOf(HasSubstr("h.h:9:18: error"), HasSubstr("test.cl:6:18: error")));
}

TEST(Facts, OfAPlainKernel) {
  const Entry plain = factsOf("p[get_global_id(0)] = n + get_global_size(0);");
  EXPECT_FALSE(plain.cooperative || plain.usesGroups || plain.usesRuntime || plain.usesPrivateMemory ||
               plain.usesPrintf || plain.loops);
  EXPECT_EQ(plain.isolation, "");
  EXPECT_GT(factsOf("for (int i = 0; i < 16; ++i) p[i] = n + i;").weight, 4 * plain.weight);
}

TEST(Facts, CoverCalledFunctions) {
  EXPECT_TRUE(factsOf("f();", "void f(void) { barrier(CLK_GLOBAL_MEM_FENCE); }").cooperative);
  EXPECT_TRUE(factsOf("*p = f();", "int f(void) { return get_num_groups(0); }").usesGroups);
  EXPECT_TRUE(factsOf("f();", "void f(void) { printf(\"a\"); }").usesPrintf);
  EXPECT_TRUE(factsOf("*p = f(n);", "int f(int n) { int a[2] = {1, 2}; return a[n]; }").usesPrivateMemory);
  EXPECT_TRUE(factsOf("f();", "kernel void f(void) { local int a; a = 1; }").cooperative);
}

TEST(Facts, OfFloatingPointArithmetic) {
  const std::string helper = "float twice(float x) { return x + x; }";
  EXPECT_FALSE(
      factsOf("while (n--) ((global float*)p)[n] = convert_float(*table) > 1.0f ? 2.0f : 0.0f;").computesFloats);
  const Entry once = factsOf("*p = twice(sqrt((float)n)); while (n--) ++*p;", helper);
  EXPECT_TRUE(once.computesFloats && !once.computesFloatsInLoop && once.inexactFunction.empty());
  EXPECT_TRUE(factsOf("while (n--) *p = twice(*p);", helper).computesFloatsInLoop);
  EXPECT_TRUE(factsOf("again: *p += 0.5f; if (n--) goto again;").computesFloatsInLoop);
  EXPECT_EQ(factsOf("*p = twice(rsqrt((float)n));", helper).inexactFunction, "rsqrt");
}

TEST(Facts, LoopsAreSmallOnlyWhereThatIsCertain) {
  for (const char* body : {"for (int i = 0; i < 8; ++i) *p += i;", "for (uint s = 128; s > 0; s >>= 1) *p += s;",
                           "do { *p = 1; } while (0);"}) {
    EXPECT_FALSE(factsOf(body).loops) << body;
  }
  for (const char* body :
       {"for (int i = 0; i < n; ++i) *p += i;", "for (int i = 0; i < 1000; ++i) *p += i;",
        "for (int i = 0; i < 8; ++i) i -= *p;", "for (uint i = 4; i >= 0; --i) *p += i;", "while (*p) ++p;",
        "again: if (--n) goto again;", "for (int i = 1; i != 8; i += 2) *p += i;"}) {
    EXPECT_TRUE(factsOf(body).loops) << body;
  }
}

TEST(Facts, BarriersThatAllWorkItemsReach) {
  for (const char* body :
       {"if (n > 0) barrier(CLK_LOCAL_MEM_FENCE);", "if (get_group_id(0) >= n) return; barrier(CLK_LOCAL_MEM_FENCE);",
        "for (int s = get_local_size(0); s > 0; s /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (get_local_id(0) < s) ++*p; "
        "}",
        "for (int i = 0; i < table[get_group_id(0)]; ++i) barrier(CLK_LOCAL_MEM_FENCE);"}) {
    EXPECT_EQ(factsOf(body).isolation, "") << body;
  }
}

TEST(Facts, BarriersThatSomeMaySkip) {
  for (const char* body :
       {"if (get_global_id(0) >= n) return; barrier(CLK_LOCAL_MEM_FENCE);",
        "for (int i = get_local_id(0); i < n; i += 8) barrier(CLK_LOCAL_MEM_FENCE);",
        "int m = 0; if (get_local_id(0)) m = n; while (m--) barrier(CLK_LOCAL_MEM_FENCE);",
        "for (int i = 0; i < n; ++i) { barrier(CLK_LOCAL_MEM_FENCE); if (p[get_local_id(0)]) break; }",
        "for (int i = 0; i < n; ++i) { if (p[get_local_id(0)]) continue; barrier(CLK_LOCAL_MEM_FENCE); }",
        "for (int i = 0; i < n; ++i) { barrier(CLK_LOCAL_MEM_FENCE); if (get_local_id(0)) continue; break; }",
        "for (int i = 0; i < n; ++i) { barrier(CLK_LOCAL_MEM_FENCE); if (get_local_id(0)) continue; ++i; }",
        "if (atomic_inc(p)) barrier(CLK_LOCAL_MEM_FENCE);"}) {
    EXPECT_THAT(factsOf(body).isolation, HasSubstr("skip the barrier at test.cl:2")) << body;
  }
}

TEST(Facts, WhatSeesThePhysicalLaunchIsIsolated) {
  for (const char* body :
       {R"(asm("mov.u32 %0, %%laneid;" : "=r"(n)); *p = n;)",
        R"(asm volatile("shfl.sync.down.b32 %0, %0, 1, 31, -1;" : "+r"(n));)",
        R"(asm("ld.global.u32 %0, [%1];" : "=r"(n) : "l"(p));)",
        "local int a[4]; event_t e = async_work_group_copy(a, table, 4, 0); wait_group_events(1, &e);"}) {
    EXPECT_NE(factsOf(body).isolation, "") << body;
  }
  EXPECT_NE(lower(kernelWith("*p = get_sub_group_id();"), "CL2.0").entries.front().isolation, "");
  EXPECT_NE(lower("kernel void k(read_only image2d_t image) {}").entries.front().isolation, "");
  EXPECT_EQ(factsOf(R"(asm("popc.b32 %0, %0;" : "+r"(n)); *p = n;)").isolation, "");
}

TEST(Facts, WaitingForOtherWorkItemsIsIsolated) {
  const std::string peek = "int peek(volatile global int* p) { return *p; }\n";
  for (const char* body : {"while (atomic_add(p, 0) < n) {}", "while (!peek(p)) {}", "for (;;) if (peek(p)) break;",
                           "while (atomic_cmpxchg(p, 1, 1) != 1) {}"}) {
    EXPECT_THAT(factsOf(body, peek).isolation, HasSubstr("may wait")) << body;
  }
  for (const char* body : {"int old; do old = peek(p); while (atomic_cmpxchg(p, old, old * 2) != old);",
                           "while (atomic_inc(p) < n) {}", "for (int i = 0; i < n; ++i) p[1] += peek(p);"}) {
    EXPECT_EQ(factsOf(body, peek).isolation, "") << body;
  }
  EXPECT_TRUE(factsOf("p[get_local_id(0)] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE); *p += p[1];").cooperative);
}

TEST(Facts, AskingAboutSubGroupsIsolatesOnlyTheChild) {
  const Module module = lower(readFile(sourcePath("tests/api/language/sub_groups.cl")), "CL2.0");
  EXPECT_TRUE(module.asksForSubGroups);
  EXPECT_EQ(module.entries.at(0).isolation, "");
  EXPECT_THAT(module.entries.at(1).isolation, HasSubstr("sub_group"));
}

TEST(Facts, RecordsForEachItem) {
  const auto records = [](const std::string& body) {
    return lower(kernelWith(body), "CL2.0").entries[0].recordsPerItem;
  };
  EXPECT_EQ(records(enqueue("^{}) ") + enqueue("^{ " + enqueue("^{})") + " })")), 2U);
  EXPECT_EQ(records("while (n--)" + enqueue("^{})")), Entry::kUnbounded);
}

// With any of these, the driver could keep what one launch read for the next.
TEST(Output, PromisesNothingAboutMemoryBeyondOneLaunch) {
  const Module module = lower(R"(
    constant int kTable[] = {1, 2};
    __attribute__((const)) int at(__constant int* restrict from) { return *from; }
    kernel void k(constant int* in, global int* __restrict__ out) { *out = at(in) + kTable[*out]; })");
  EXPECT_THAT(module.source, AllOf(Not(HasSubstr("restrict")), Not(HasSubstr("(const)")),
                                   Not(HasSubstr("constant int*")), HasSubstr("constant int ")));
  const Entry& entry = module.entries.front();
  EXPECT_EQ(entry.parameters[0].kind, ParameterKind::Buffer);
  EXPECT_TRUE(entry.parameters[0].isConstant);
  EXPECT_EQ(entry.isolation, "");
}

TEST(Output, IsolatesAConstantPointerThatMeetsAConstantVariable) {
  for (const char* other : {"kTable", "&kTable[1]", "kTable + 1", "(constant int*)\"text\""}) {
    const Module module =
        lower(std::string("constant int kTable[] = {1, 2};\n") +
              "kernel void k(constant int* in, global int* out) { if (*out) in = " + other + "; *out = *in; }");
    EXPECT_NE(module.entries.front().isolation, "") << other;
  }
}

TEST(Output, HasNoFileScopeNameThatAnotherModuleCouldHave) {
  const Module module = lower(R"(
    typedef struct Tag { int field; } Alias;
    enum Kind { Member };
    constant Alias variable = {Member};
    int function(enum Kind kind) { return variable.field; }
    kernel void entry(global int* out) { *out = function(Member); })");
  for (const char* name : {"Tag", "Alias", "Kind", "Member", "variable", "function", "entry"}) {
    EXPECT_THAT(module.source, Not(testing::ContainsRegex(std::string("[^_]") + name + "[^_]")));
  }
}

// NVIDIA's compiler would never finish with the loop.
TEST(Output, ConvertsAPointerFromMemoryAsANumberIfAGenericOneChanges) {
  const auto lowered = [](const std::string& helper) { return lower(helper + kernelWith("f(p, n);"), "CL2.0").source; };
  for (const char* helper :
       {"void f(int* to, int n) { while (n--) *to++ = n; }",
        "typedef struct { int* at[1]; } Cursor; Cursor next(Cursor c) { return (Cursor){{c.at[0] + 1}}; }\n"
        "void f(int* to, int n) { for (Cursor c = {{to}}; n--; c = next(c)) *c.at[0] = n; }"}) {
    EXPECT_THAT(lowered(helper), HasSubstr("*)(size_t)(p))")) << helper;
  }
  EXPECT_THAT(lowered("void f(int* to, int n) { while (n--) to[n] = n; }"), Not(HasSubstr("(size_t)(p)")));
  const std::string walk =
      "void g(int* to) { while (*to) ++to; }\nkernel void f(global int* p, int n) { local int l[9];";
  EXPECT_THAT(lowered(walk + "local int* at[] = {l, l + 1}; g(at[*p]); }"), HasSubstr("address(__rp, at[*p])"));
  EXPECT_THAT(lowered(walk + "g(l); }"), Not(HasSubstr("generic_address")));
}

TEST(Output, EndsTheUsersPragmas) {
  const std::string source = lower("#pragma OPENCL FP_CONTRACT OFF\n#pragma pack(1)\n" + kernelWith("")).source;
  EXPECT_THAT(source.substr(source.rfind('}')), AllOf(HasSubstr("FP_CONTRACT DEFAULT"), HasSubstr("pack()")));
}

TEST(Output, LaysArgumentsOutWithoutPadding) {
  const Entry entry =
      lower("kernel void k(char a, float4 b, local int* c, global int* d) { local char e[3]; }").entries[0];
  std::vector<std::uint32_t> offsets;
  offsets.reserve(entry.parameters.size());
  for (const Parameter& parameter : entry.parameters) offsets.push_back(parameter.offset);
  EXPECT_THAT(offsets, testing::ElementsAre(28, 0, 24, 16));
  EXPECT_EQ(entry.argumentBytes, 32U);
  EXPECT_EQ(entry.staticLocalBytes, 3U);
}

TEST(Output, IsNotMadeForAProgramThatTheDriverCanBuild) {
  CompileRequest request = requestFor(kernelWith("*p = n;"), "CL2.0");
  request.goal = CompileGoal::LowerIfNeeded;
  const CompileResult result = compiler::compile(request);
  EXPECT_TRUE(result.success && !result.needsLowering && result.module.source.empty());
}

// Whatever is left of a program is either lowered or refused in the user's own terms.
TEST(Property, DamagedSourceNeverTripsAPass) {
  std::mt19937 random(1);
  int lowered = 0;
  for (const char* name : {"direct_blocks", "captures", "images", "built_ins", "ordinary"}) {
    const std::string whole = readFile(sourcePath(std::string("tests/api/language/") + name + ".cl"));
    for (int round = 0; round < 12; ++round) {
      std::string source = whole;
      const char* separator = round % 2 == 0 ? ";" : " ";
      const std::size_t begin = source.find(separator, random() % (source.size() / 10 * 9));
      const std::string removed = source.substr(begin, source.find(separator, begin + 1) - begin);
      source.erase(begin, removed.size());
      const CompileResult result = compile(source);
      lowered += result.success ? 1 : 0;
      EXPECT_TRUE(result.success || result.log.find("error: ") != std::string::npos) << name << " without" << removed;
      EXPECT_THAT(result.log, Not(HasSubstr("Reprise's text"))) << name << " without" << removed;
    }
  }
  EXPECT_GT(lowered, 10);
}

TEST(EntryForms, BarriersBecomeRegionsUnlessAPrivateAddressCrossesOne) {
  CompileRequest request = requestFor(readFile(sourcePath("tests/api/entry_forms/kernels.cl")), "CL2.0");
  request.target.triple = "";
  const CompileResult result = compiler::compile(request);
  ASSERT_TRUE(result.success) << result.log;
  std::vector<std::uint32_t> regions;
  for (const Entry& entry : result.module.entries) {
    if (entry.isKernel) regions.push_back(entry.regions);
  }
  EXPECT_THAT(regions, testing::ElementsAre(3, 7, 3, 3, 0, 8, 0, 0));
}

TEST(EntryForms, JumpsThatKeepAGroupTogetherLeaveItsRegions) {
  CompileRequest request = requestFor(readFile(sourcePath("tests/api/valid_programs/jumps.cl")), "CL2.0");
  request.target.triple = "";
  const Module module = compiler::compile(request).module;
  ASSERT_EQ(module.entries.size(), 5U);
  for (const Entry& entry : module.entries) {
    EXPECT_EQ(entry.isolation, "");
    EXPECT_EQ(entry.regions, entry.usesRuntime ? 0U : 3U) << entry.line;
  }
}

TEST(EntryForms, ATrialFindsTheIdleWorkItemsOnlyWhereThatIsCertain) {
  const auto narrows = [](const std::string& statement) {
    CompileRequest request =
        requestFor(kernelWith("int x = get_local_id(0); barrier(CLK_LOCAL_MEM_FENCE);" + statement), "CL1.2");
    request.target.triple = "";
    const Module module = compiler::compile(request).module;
    EXPECT_EQ(module.entries.at(0).regions, 2U) << statement;
    return module.source.find("__rp_busy = max") != std::string::npos;
  };
  for (const char* test : {"x < n", "n >= x", "!x", "x == n / 2", "p[x] && x < n", "x >= n || p[x]"}) {
    EXPECT_TRUE(narrows(std::string("if (") + test + ") p[x] = 1;")) << test;
  }
  for (const char* test :
       {"x < *p", "x < n++", "x < 8 / n", "(char)x < n", "get_local_id(1) < n", "x < n || p[x]", "p[x]++ && x < n"}) {
    EXPECT_FALSE(narrows(std::string("if (") + test + ") p[x] = 1;")) << test;
  }
}

TEST(EntryForms, OnlyALastAndOnlyEffectIsPutOff) {
  EXPECT_EQ(factsOf("int i = get_global_id(0); if (i < n) p[i] += table[i];").finalStoreBytes, 4);
  EXPECT_EQ(factsOf("((global double*)p)[n] = sqrt(2.0 * n);").finalStoreBytes, 8);
  for (const char* body :
       {"p[0] = 1; p[1] = 2;", "p[0] = atomic_inc(p + 1);", "p[0] = p[1]++;", "for (int i = 0; i < n; ++i) p[i] = 0;",
        "p[0] = *(volatile global int*)p;", "*(global char*)p = 1;", "if (n) p[0] = 1; else *(global long*)p = 2;"}) {
    EXPECT_EQ(factsOf(body).finalStoreBytes, 0) << body;
  }
}

}  // namespace
}  // namespace reprise::test
