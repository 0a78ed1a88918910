#include "tests/api/random_programs/generator.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>
#include <random>

namespace reprise::test {
namespace {

using fmt::format;
using Word = std::uint32_t;

constexpr int kCells = 8;
constexpr int kFunctions = 6;
constexpr int kStatements = 24;

enum Space : std::uint8_t { Global, Local, Private, Generic };
constexpr std::array<const char*, 4> kKeywords = {"global", "local", "private", "generic"};

// A buffer, a local argument, a private array and a program-scope array.
constexpr std::array<const char*, 4> kArrays = {"G", "L", "P", "V"};
constexpr std::array kArraySpaces = {Global, Local, Private, Global};

constexpr const char* kCommonSource = R"(
#ifdef NATIVE  // A CPU driver says that a pointer is in every address space.
#define ASK(query, answer) (word)answer
#else
#define ASK(query, answer) (word)query
#endif
typedef uint word;
typedef word word2 __attribute__((ext_vector_type(2)));
typedef struct { word first, second; } Pair;
const int CELLS = 8;
enum { SEVEN = CELLS - 1 };
constant word kTable[] = {3, 1, 4, 1, 5, 9, 2, 6};
word V[CELLS];
word* offset(word* from, int by) { return from + by; }
word load(const volatile word* from) { return *from; }
void redirect(word** pointer, word* to) { *pointer = to; }
__attribute__((overloadable)) word spaceOf(global word* p) { return 0; }
__attribute__((overloadable)) word spaceOf(local word* p) { return 1; }
__attribute__((overloadable)) word spaceOf(private word* p) { return 2; }
__attribute__((overloadable)) word spaceOf(word* p) { return 3; }
)";

struct Value {
  std::string text;
  Word value = 0;
};

struct Pointer {
  std::string text;
  Space type = Generic;  // Of its pointee, as declared.
  int array = 0;
  int index = 0;

  [[nodiscard]] Space space() const { return kArraySpaces[array]; }
};

struct State {
  std::array<std::array<Word, kCells>, kArrays.size()> memory{};
  std::vector<Value> values;      // Variables in scope. Each text is an lvalue.
  std::vector<Pointer> pointers;  // The same.
};

class Generator {
 public:
  explicit Generator(unsigned seed)
      : random_(seed),
        onlyGeneric_(seed % 3 == 0 ? std::optional(Space(seed / 3 % 3)) : std::nullopt),
        asksSpace_(seed % 2 == 1) {}

  // Appends what the function finds in its part of the buffer, and what it leaves there.
  std::string function(int number, RandomProgram& program) {
    state_ = {};
    std::string text = format("void work{}(global word* G, local word* L) {{\nword P[CELLS];\n", number);
    text += "for (int i = 0; i < CELLS; ++i) L[i] = G[8 + i], P[i] = G[16 + i], V[i] = G[24 + i];\n";
    for (auto& array : state_.memory) {
      for (Word& cell : array) program.initial.push_back(cell = random_());
    }
    for (int i = 0; i < kStatements; ++i) text += statement(2) + "\n";
    for (const auto& array : state_.memory) program.expected.insert(program.expected.end(), array.begin(), array.end());
    return text + "for (int i = 0; i < CELLS; ++i) G[8 + i] = L[i], G[16 + i] = P[i], G[24 + i] = V[i];\n}\n";
  }

 private:
  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }
  std::string newName() { return format("x{}", names_++); }
  Word& cell(const Pointer& at) { return state_.memory[at.array][at.index]; }
  [[nodiscard]] bool mayBeGeneric(const Pointer& pointer) const {
    return !onlyGeneric_ || pointer.space() == *onlyGeneric_;
  }

  std::string pointee(Space space) {
    const char* element = below(2) == 0 ? "word" : "uint";
    if (space == Generic && below(4) != 0) return element;
    const std::string keyword = std::string(below(2) == 0 ? "__" : "") + kKeywords[space];
    return below(2) == 0 ? keyword + " " + element : element + (" " + keyword);
  }

  Pointer simplePointer() {
    if (!state_.pointers.empty() && below(2) == 0) return state_.pointers[below(state_.pointers.size())];
    const int array = below(kArrays.size());
    const int index = below(kCells);
    if (index == 0) return {kArrays[array], kArraySpaces[array], array, 0};
    return {format("(&{}[{}])", kArrays[array], index), kArraySpaces[array], array, index};
  }

  Pointer pointer(int depth) {
    if (depth == 0) return simplePointer();
    Pointer p = pointer(depth - 1);
    const int by = below(kCells) - p.index;
    const auto with = [&](std::string text, Space type, int moved = 0) {
      return Pointer{std::move(text), type, p.array, p.index + moved};
    };
    const std::string type = pointee(p.type);
    switch (below(11)) {
      case 0:
        return with(format("({} + {})", p.text, by), p.type, by);
      case 1:
        return with(format("(&({})<:{}:>)", by, p.text), p.type, by);
      case 2:
        return with(format("(({}*)(({} uchar*){} - {}))", type, kKeywords[p.type], p.text, -4 * by), p.type, by);
      case 3:
        if (p.index + 1 == kCells) return p;
        return with(format("(&(({} Pair*){})->second)", kKeywords[p.type], p.text), p.type, 1);
      case 4:
        return with(format("(({}*){})", pointee(p.space()), p.text), p.space());
      case 5:
        return with(format("((void)0, ({}*)(uintptr_t){})", type, p.text), p.type);
      default:
        return mayBeGeneric(p) ? throughGeneric(p, depth) : p;
    }
  }

  Pointer throughGeneric(const Pointer& p, int depth) {
    Pointer result{"", Generic, p.array, p.index};
    const int kind = below(5);
    if (kind == 0) {
      result.index = below(kCells);
      result.text = format("offset({}, {})", p.text, result.index - p.index);
    } else if (kind == 1 && asksSpace_) {
      result.type = p.space();
      result.text = format("to_{}(({}*){})", kKeywords[p.space()], pointee(Generic), p.text);
    } else if (kind == 2) {
      const Value condition = value(depth - 1);
      const Pointer other = genericCandidate(depth - 1);
      if (condition.value % 2 == 0) result = {"", Generic, other.array, other.index};
      result.text = format("({} % 2 ? (word*){} : {})", condition.text, p.text, other.text);
    } else if (kind == 3) {
      result.text = format("({{ word* (^same)(word*) = ^(word* from) {{ return from; }}; same({}); }})", p.text);
    } else {
      result.text = format("(({}*)(void*){})", pointee(Generic), p.text);
    }
    return result;
  }

  Pointer genericCandidate(int depth) {
    for (;;) {
      if (Pointer p = pointer(depth); mayBeGeneric(p)) return p;
    }
  }

  Value ofTwoPointers(int depth) {
    const Pointer a = pointer(depth);
    const Pointer b = pointer(depth);
    if (a.array != b.array) {
      if (!mayBeGeneric(a) || !mayBeGeneric(b)) return {format("(word)({} != NULL)", a.text), 1};
      return {format("(word)((word*){} == (word*){})", a.text, b.text), 0};
    }
    switch (below(3)) {
      case 0:
        return {format("(word)({} - {})", a.text, b.text), static_cast<Word>(a.index - b.index)};
      case 1:
        return {format("(word)({} < {})", a.text, b.text), a.index < b.index};
      default:
        return {format("(word)({} == {})", a.text, b.text), a.index == b.index};
    }
  }

  Value ofPointer(int depth) {
    const Pointer p = pointer(depth);
    const Word held = cell(p);
    switch (below(8)) {
      case 0:
        return {format("spaceOf({})", p.text), p.type};
      case 1:
        return {format("(word)({} - {})", p.text, kArrays[p.array]), static_cast<Word>(p.index)};
      case 2:
        if (p.index + 1 == kCells) break;
        return {format("vload2(0, {}).x", p.text), held};
      case 3:
        if (!mayBeGeneric(p)) break;
        return {format("load({})", p.text), held};
      case 4: {
        if (!mayBeGeneric(p) || !asksSpace_) break;
        const auto asked = Space(below(3));
        return {format("ASK(!to_{}((word*){}), {:d})", kKeywords[asked], p.text, asked != p.space()),
                asked != p.space()};
      }
      default:
        break;
    }
    return {format(fmt::runtime(below(2) == 0 ? "(*{})" : "{}[0]"), p.text), held};
  }

  Value value(int depth) {
    if (depth == 0) {
      if (!state_.values.empty() && below(2) == 0) return state_.values[below(state_.values.size())];
      const std::array<Value, 4> constants = {
          {{"(word)SEVEN", 7}, {"(word)CELLS", 8}, {"kTable[5]", 9}, {"(word)sizeof(word2)", 8}}};
      return below(2) == 0 ? constants[below(constants.size())] : ofPointer(0);
    }
    const int kind = below(10);
    if (kind < 4) return kind == 0 ? ofTwoPointers(depth) : ofPointer(depth);
    const Value a = value(depth - 1);
    const Value b = value(depth - 1);
    switch (kind) {
      case 4:
        return {format("({} * 31 + {})", a.text, b.text), a.value * 31 + b.value};
      case 5:
        return {format("({} ^ {} >> 3)", a.text, b.text), a.value ^ b.value >> 3};
      case 6:
        return {format("((word2)({}, {}).yx - 1).x", a.text, b.text), b.value - 1};
      case 7:
        return {format("__builtin_astype(as_int({}), word)", a.text), a.value};
      case 8:
        return {format("({0} > {1} ? {0} : ~{1})", a.text, b.text), a.value > b.value ? a.value : ~b.value};
      default:
        return {format("({{ const word inner = {}; inner - {}; }})", a.text, state_.memory[0][0] % 9),
                a.value - state_.memory[0][0] % 9};
    }
  }

  std::string declarePointer() {
    Pointer p = pointer(2);
    if (p.type != Generic && mayBeGeneric(p) && below(2) == 0) p.type = Generic;
    const std::string name = newName();
    const std::string type = pointee(p.type);
    // A declaration, and the lvalue that then holds the pointer.
    const std::array<std::pair<const char*, const char*>, 8> forms = {{
        {"{0}* {1} = {2};", "{1}"},
        {"{0} *{1}a = {2}, (*{1}) = {1}a, *{1}b[2];", "{1}"},
        {"typedef {0}* {1}t; {1}t {1} = {2};", "{1}"},
        {"typedef {0} {1}e, *{1}t; {1}t {1}a = {2}; {1}e* {1} = {1}a;", "{1}"},
        {"struct {{ char pad; {0}* at[2]; }} {1} = {{.at[1] = {2}}};", "{1}.at[1]"},
        {"union {1}u {{ {0}* at; ulong bits; }} {1}[1] = <% <% {2} %> %>;", "{1}->at"},
        {"{0}* {1}a = {2}; {0}* private* {1} = &{1}a;", "(*{1})"},
        {"{0}* {1}a = {2}; __typeof__({1}a) {1} = {1}a;", "{1}"},
    }};
    const auto [declaration, holder] = forms[below(forms.size())];
    state_.pointers.push_back({format(fmt::runtime(holder), type, name), p.type, p.array, p.index});
    return format(fmt::runtime(declaration), type, name, p.text);
  }

  std::string declareValue() {
    const Value initial = value(2);
    const std::string name = newName();
    const std::array<std::pair<const char*, const char*>, 6> forms = {{
        {"word {0} = {1};", "{0}"},
        {"static word {0}; {0} = {1};", "{0}"},
        {"static const int {0}n = 2; word {0}[{0}n + 1] = {{0, {1}}};", "{0}[{0}n - 1]"},
        {"enum {{ {0}n = 4 }}; typedef word {0}t __attribute__((ext_vector_type({0}n))); {0}t {0} = {1};", "{0}.w"},
        {"Pair {0} = (Pair){{.second = {1}}};", "{0}.second"},
        {"word {0}a = {1}; word (^{0}b)(word) = ^(word add) {{ return {0}a + add; }}; ++{0}a; word {0} = {0}b(0);",
         "{0}"},
    }};
    const auto [declaration, holder] = forms[below(forms.size())];
    state_.values.push_back({format(fmt::runtime(holder), name), initial.value});
    return format(fmt::runtime(declaration), name, initial.text);
  }

  std::string store() {
    const Pointer p = pointer(2);
    const Value stored = value(3);
    const int kind = below(5);
    if (kind == 0 && p.index + 1 < kCells) {
      cell(p) += stored.value;
      state_.memory[p.array][p.index + 1] = 5;
      return format("vstore2((uint2)(*{0} + {1}, 5), 0, {0});", p.text, stored.text);
    }
    cell(p) += stored.value;
    if (kind == 1 && p.space() != Private && mayBeGeneric(p)) {
      return format("atomic_fetch_add((volatile {} atomic_uint*){}, {});", kKeywords[p.type], p.text, stored.text);
    }
    return format("*{} += {};", p.text, stored.text);
  }

  std::string changePointer() {
    const int chosen = below(state_.pointers.size());
    const Pointer to = pointer(2);
    Pointer& variable = state_.pointers[chosen];
    if (variable.type == Generic ? mayBeGeneric(to) : variable.type == to.type) {
      variable.array = to.array;
      variable.index = to.index;
      const bool byCall = variable.type == Generic && !onlyGeneric_ && below(2) == 0;
      return format(fmt::runtime(byCall ? "redirect(&{}, {});" : "{} = {};"), variable.text, to.text);
    }
    const int steps = below(kCells - variable.index);
    for (int i = 0; i < steps; ++i, ++variable.index) cell(variable) ^= 0x55;
    return format("for (int i = 0; i < {}; ++i) *{}++ ^= 0x55;", steps, variable.text);
  }

  // The model forgets a block's variables, and everything else if the block does not run.
  std::string block(int depth, bool runs) {
    const State before = state_;
    std::string text = "{\n";
    for (int i = 0; i < 3; ++i) text += statement(depth) + "\n";
    state_.values.resize(before.values.size());
    state_.pointers.resize(before.pointers.size());
    if (!runs) state_ = before;
    return text + "}";
  }

  std::string statement(int depth) {
    const int kind = below(10);
    if (kind < 2) return declarePointer();
    if (kind == 2) return declareValue();
    if (kind == 3 && !state_.pointers.empty()) return changePointer();
    if (kind != 4 || depth == 0) return store();
    const Value condition = value(2);
    const std::string first = block(depth - 1, condition.value % 2 == 1);
    return format("if ({} % 2) {} else {}", condition.text, first, block(depth - 1, condition.value % 2 == 0));
  }

  std::mt19937 random_;
  std::optional<Space> onlyGeneric_;  // If set, no other space is converted to the generic one.
  bool asksSpace_;
  State state_;
  int names_ = 0;
};

}  // namespace

RandomProgram randomProgram(unsigned seed) {
  Generator generator(seed);
  RandomProgram program{kCommonSource, {}, {}};
  std::string calls;
  for (int number = 0; number < kFunctions; ++number) {
    calls += format("work{}(out + {}, cells); ", number, program.initial.size());
    program.source += generator.function(number, program);
  }
  const char* body = seed % 5 == 0
                         ? "enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^(local void* cells) {{ {} }}, 32U);"
                         : "local word cells[CELLS]; {}";
  program.source += "kernel void k(global word* out) { " + format(fmt::runtime(body), calls) + " }\n";
  return program;
}

}  // namespace reprise::test
