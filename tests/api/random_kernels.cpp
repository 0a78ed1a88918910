// Seeded random kernels with barriers, loops, jumps and calls, run as children. Each piece of a kernel is made as text
// and as a model that runs one work-group in lockstep. FIRST_SEED and SEEDS choose the programs.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <random>
#include <valarray>

#include "tests/support/rig.hpp"
#include "tests/support/seeds.hpp"

namespace reprise::test {
namespace {

constexpr cl_uint kLanes = 8;
constexpr cl_uint kGroups = 3;
constexpr unsigned kKernelsPerProgram = 2;

constexpr const char* kBarrier = "barrier(CLK_LOCAL_MEM_FENCE);";

using Lanes = std::valarray<cl_uint>;
using Mask = std::valarray<bool>;

struct Group {
  std::map<unsigned, Lanes> variables;
  Mask active = Mask(true, kLanes);
  Lanes out = Lanes(kLanes);

  void store(Lanes& to, const Lanes& value) const { to[active] = Lanes(value[active]); }
};

struct Expression {
  std::string text;
  std::function<Lanes(Group&)> value;
};

struct Condition {
  std::string text;
  std::function<Mask(Group&)> holds;
};

enum class Flow : std::uint8_t { Next, Break, Continue, Return };
struct Statement {
  std::string text;
  std::function<Flow(Group&)> run;
};

struct Variable {
  std::string name;
  unsigned id = 0;
  bool shared = false;  // Equal in all work-items of a group.
  bool fixed = false;
};

struct Scope {
  std::vector<Variable> variables;
  bool together = true;  // All work-items get here, or none.
  bool inLoop = false;
  bool inHelper = false;
};

enum : unsigned { kLocalId, kGroupId, kResult, kFirstVariable };

class KernelGenerator {
 public:
  explicit KernelGenerator(unsigned seed) : random_(seed) {}

  // Defines the function `name`, after its helpers.
  Statement function(const std::string& name) {
    const Statement body = block(outermost(), 3);
    return {fmt::format("{}void {}(global uint* out, local uint* cells) {}\n", std::exchange(helpers_, ""), name,
                        body.text),
            body.run};
  }

 private:
  static Scope outermost() {
    return {{{"(uint)get_local_id(0)", kLocalId, false, true}, {"(uint)get_group_id(0)", kGroupId, true, true}}};
  }
  unsigned below(std::size_t count) { return random_() % count; }

  Expression expression(const Scope& scope, bool shared, int depth = 2) {
    if (depth > 0 && below(3) != 0) {
      const Expression a = expression(scope, shared, depth - 1);
      const Expression b = expression(scope, shared, depth - 1);
      const unsigned operation = below(3);
      return {fmt::format("({} {} {})", a.text, "+*^"[operation], b.text), [=](Group& group) -> Lanes {
                const Lanes x = a.value(group);
                const Lanes y = b.value(group);
                if (operation == 0) return x + y;
                return operation == 1 ? Lanes(x * y) : Lanes(x ^ y);
              }};
    }
    const Variable variable = scope.variables[below(scope.variables.size())];
    if (variable.shared || !shared) return {variable.name, [=](Group& group) { return group.variables[variable.id]; }};
    const cl_uint number = 1 + below(9);
    return {fmt::format("{}U", number), [=](Group&) { return Lanes(number, kLanes); }};
  }

  // Names repeat, so that some hide others.
  Variable declare(Scope& scope, bool shared, bool fixed, const std::string& name) {
    std::erase_if(scope.variables, [&](const Variable& other) { return other.name == name; });
    return scope.variables.emplace_back(Variable{name, nextId_++, shared, fixed});
  }

  // Another work-item's value, through local memory or through a new function that has barriers.
  Statement communicate(const Scope& scope, const Variable& target, int depth) {
    const Expression sent = expression(scope, false);
    if (scope.inHelper || below(2) == 0) {
      const int shift = static_cast<int>(1 + below(kLanes - 1));
      return {fmt::format("{{ cells[get_local_id(0)] = {0}; {1} {2} = cells[(get_local_id(0) + {3}) % {4}]; {1} }}",
                          sent.text, kBarrier, target.name, shift, kLanes),
              [=](Group& group) { return group.variables[target.id] = sent.value(group).cshift(shift), Flow::Next; }};
    }
    Scope inner = outermost();
    inner.inHelper = true;
    const Variable parameter = declare(inner, false, false, "a");
    const Statement body = block(inner, depth);
    const std::string name = fmt::format("helper{}", parameter.id);
    helpers_ +=
        fmt::format("uint {}(global uint* out, local uint* cells, uint a) {{ {} return a; }}\n", name, body.text);
    return {fmt::format("{} += {}(out, cells, {});", target.name, name, sent.text), [=](Group& group) {
              group.variables[parameter.id] = sent.value(group);
              const unsigned result = body.run(group) == Flow::Return ? unsigned{kResult} : parameter.id;
              return group.variables[target.id] += group.variables[result], Flow::Next;
            }};
  }

  Statement jump(const Scope& scope) {
    const Expression test = expression(scope, true);
    const Expression result = expression(scope, false);
    const auto flow = scope.inLoop && below(6) != 0 ? static_cast<Flow>(1 + below(2)) : Flow::Return;
    const std::string leave = scope.inHelper ? "return " + result.text : "return";
    const std::string text = flow == Flow::Return ? leave : flow == Flow::Break ? "break" : "continue";
    return {fmt::format("if ({} % 5 == 1) {};", test.text, text), [=](Group& group) {
              group.variables[kResult] = result.value(group);
              return test.value(group)[0] % 5 == 1 ? flow : Flow::Next;
            }};
  }

  static Statement choice(const Condition& test, const std::array<Statement, 2>& arms) {
    return {fmt::format("if ({}) {} else {}", test.text, arms[0].text, arms[1].text), [=](Group& group) {
              const Mask before = group.active;
              const Mask taken = test.holds(group);
              Flow flow = Flow::Next;
              for (const bool first : {true, false}) {
                group.active = before && taken == first;
                if (group.active.max()) flow = arms[first ? 0 : 1].run(group);
              }
              return group.active = before, flow;
            }};
  }

  Condition anyCondition(const Scope& scope, bool shared) {
    const Expression test = expression(scope, shared);
    return {test.text + " % 3 != 0", [=](Group& group) -> Mask { return test.value(group) % 3U != 0U; }};
  }

  Statement branch(Scope scope, int depth) {
    scope.together &= below(2) == 0;
    const Condition test = anyCondition(scope, scope.together);
    return choice(test, {block(scope, depth - 1), block(scope, depth - 1)});
  }

  // Compares the local id with what the group shares.
  Condition laneCondition(const Scope& scope, int depth = 2) {
    if (depth > 0 && below(3) == 0) {
      std::array sides{laneCondition(scope, depth - 1), anyCondition(scope, false)};
      if (below(2) == 0) std::swap(sides[0], sides[1]);
      const bool both = below(2) == 0;
      return {fmt::format("!(({}) {} ({}))", sides[0].text, both ? "&&" : "||", sides[1].text),
              [=](Group& group) -> Mask {
                const Mask a = sides[0].holds(group);
                const Mask b = sides[1].holds(group);
                return both ? Mask(!(a && b)) : Mask(!(a || b));
              }};
    }
    const Expression shared = expression(scope, true, 1);
    const unsigned comparison = below(6);
    const bool swapped = below(2) == 0;
    std::array<std::string, 2> sides{"(int)get_local_id(0)", fmt::format("(int)({} % 10) - 2", shared.text)};
    if (swapped) std::swap(sides[0], sides[1]);
    return {fmt::format("{} {} {}", sides[0], std::array{"<", "<=", ">", ">=", "==", "!="}[comparison], sides[1]),
            [=](Group& group) {
              Lanes a = group.variables[kLocalId] + 2U;
              Lanes b = shared.value(group) % 10U;
              if (swapped) std::swap(a, b);
              return std::array<Mask, 6>{(a < b), a <= b, (a > b), a >= b, a == b, a != b}[comparison];
            }};
  }

  // Between two barriers, some work-items have nothing to do.
  Statement guarded(Scope scope) {
    const Condition test = laneCondition(scope);
    scope.together = false;
    std::array arms{block(scope, 0), Statement{"{}", [](Group&) { return Flow::Next; }}};
    if (below(2) == 0) std::swap(arms[0], arms[1]);
    const Statement work = choice(test, arms);
    return {fmt::format("{{ {0} {1} {0} }}", kBarrier, work.text), work.run};
  }

  Statement loop(Scope scope, int depth) {
    const Expression bound = expression(scope, true);
    const Variable counter = declare(scope, true, true, fmt::format("i{}", nextId_));
    scope.inLoop = true;
    const Statement body = block(scope, depth - 1);
    return {fmt::format("for (uint {0} = 0; {0} <= {1} % 3; ++{0}) {2}", counter.name, bound.text, body.text),
            [=](Group& group) {
              for (cl_uint i = 0; i <= bound.value(group)[0] % 3; ++i) {
                group.variables[counter.id] = Lanes(i, kLanes);
                const Flow flow = body.run(group);
                if (flow == Flow::Return) return flow;
                if (flow == Flow::Break) break;
              }
              return Flow::Next;
            }};
  }

  Statement emit(const Scope& scope) {
    const Expression value = expression(scope, false);
    return {fmt::format("out[get_global_id(0)] = out[get_global_id(0)] * 31 + {};", value.text),
            [=](Group& group) { return group.store(group.out, group.out * 31U + value.value(group)), Flow::Next; }};
  }

  Statement statement(const Scope& scope, int depth) {
    const Variable target = scope.variables[below(scope.variables.size())];
    const unsigned kind = below(10);
    if (kind < 2 && depth > 0) return kind == 0 ? branch(scope, depth) : loop(scope, depth);
    if (kind == 2 && scope.together) return jump(scope);
    if (kind == 3 && scope.together) return guarded(scope);
    if (target.fixed || (target.shared && !scope.together)) return emit(scope);
    if (kind > 6 && scope.together && !target.shared) return communicate(scope, target, 1);
    const Expression value = expression(scope, target.shared || below(3) == 0);
    return {fmt::format("{} = {};", target.name, value.text),
            [=](Group& group) { return group.store(group.variables[target.id], value.value(group)), Flow::Next; }};
  }

  Statement block(Scope scope, int depth) {
    std::vector<Statement> parts;
    for (const unsigned first : {0, 2}) {
      const std::string name(1, static_cast<char>('a' + first + below(2)));
      std::erase_if(scope.variables, [&](const Variable& other) { return other.name == name; });
      const bool shared = below(3) == 0;
      const Expression value = expression(scope, shared || below(3) == 0);
      const Variable variable = declare(scope, shared, false, name);
      parts.push_back({fmt::format("uint {} = {};", name, value.text),
                       [=](Group& group) { return group.variables[variable.id] = value.value(group), Flow::Next; }});
    }
    for (int i = 0; i < 2 + 2 * depth; ++i) parts.push_back(statement(scope, depth));
    parts.push_back(emit(scope));
    std::string text = "{\n";
    for (const Statement& part : parts) text += part.text + "\n";
    return {text + "}", [=](Group& group) {
              for (const Statement& part : parts) {
                if (const Flow flow = part.run(group); flow != Flow::Next) return flow;
              }
              return Flow::Next;
            }};
  }

  std::mt19937 random_;
  std::string helpers_;
  unsigned nextId_ = kFirstVariable;
};

void appendExpected(const Statement& function, Words& expected) {
  for (cl_uint id = 0; id < kGroups; ++id) {
    Group group;
    group.variables[kGroupId] = Lanes(id, kLanes);
    Lanes& localIds = group.variables[kLocalId] = Lanes(kLanes);
    for (cl_uint lane = 0; lane < kLanes; ++lane) localIds[lane] = lane;
    function.run(group);
    expected.insert(expected.end(), std::begin(group.out), std::end(group.out));
  }
}

TEST(RandomKernels, ComputeWhatTheModelDoes) {
  const unsigned first = numberFrom("FIRST_SEED", 1);
  for (unsigned seed = first; seed < first + numberFrom("SEEDS", 1); ++seed) {
    KernelGenerator generator(seed);
    std::string source;
    std::string launches;
    Words expected;
    for (unsigned k = 0; k < kKernelsPerProgram; ++k) {
      const Statement function = generator.function(fmt::format("work{}", k));
      source += function.text;
      launches += fmt::format(
          "enqueue_kernel(get_default_queue(), 0, ndrange_1D({}, {}), ^(local void* cells) {{ work{}(out + {}, cells); "
          "}}, {}U);\n",
          kGroups * kLanes, kLanes, k, expected.size(), kLanes * sizeof(cl_uint));
      appendExpected(function, expected);
    }
    source += "kernel void parent(global uint* out) {\n" + launches + "}\n";
    const Buffer out = rig().zeros(expected.size());
    rig().run(kernelOf(rig().buildNested(source, "-w"), "parent", out), {1});
    ASSERT_EQ(rig().read(out), expected) << "seed " << seed << "\n" << source;
  }
}

}  // namespace
}  // namespace reprise::test
