// Periods and iterations of runs, against plain models.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "graph/steps.hpp"

namespace reprise::graph {
namespace {

constexpr unsigned kSeeds = 500;

Buffer bufferNumber(std::uintptr_t number) { return {reinterpret_cast<cl_mem>(number), nullptr}; }

// Launches, copies and fills that differ in one field each.
Node nodeNumber(unsigned number) {
  if (number == 0) return Copy{bufferNumber(1), bufferNumber(2), 0, 0, 4};
  if (number == 1) return Fill{bufferNumber(1), 0, 4, {std::byte{1}}};
  Launch launch;
  launch.function = number == 2 ? 7 : 8;
  launch.range.offset[2] = number == 3 ? 1 : 0;
  launch.arguments.list = {{Argument::Kind::Value, 4, number == 4 ? 1U : 0U}};
  return launch;
}

std::size_t modelPeriod(const std::vector<unsigned>& numbers, std::size_t longest) {
  for (std::size_t period = 1; period <= longest && 2 * period <= numbers.size(); ++period) {
    bool repeats = true;
    for (std::size_t i = 0; i < numbers.size(); ++i) repeats = repeats && numbers[i] == numbers[i % period];
    if (repeats) return period;
  }
  return numbers.size();
}

TEST(PeriodOf, IsTheLeastThatRepeatsExactly) {
  unsigned periodic = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    const std::size_t period = 1 + random() % 8, longest = random() % 12;
    std::vector<unsigned> numbers(random() % 40);
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = i < period ? random() % 6 : numbers[i - period];
    if (!numbers.empty() && random() % 3 == 0) numbers[random() % numbers.size()] = random() % 6;

    std::vector<Node> nodes(numbers.size());
    std::vector<const Node*> body(numbers.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) body[i] = &(nodes[i] = nodeNumber(numbers[i]));
    ASSERT_EQ(periodOf(body, longest), modelPeriod(numbers, longest)) << "seed " << seed;
    periodic += periodOf(body, longest) < body.size() ? 1 : 0;
  }
  EXPECT_GT(periodic, kSeeds / 4);
}

TEST(PeriodOf, TakesNoTwoCallsOfTheDriverForEqual) {
  const Node one = DriverCall{}, other = DriverCall{};
  EXPECT_EQ(periodOf(std::array{&one, &other, &one, &other}, 4), 2U);
}

// A body as it is in one iteration. The launch's first value looks like a buffer's handle, and is no counter.
std::vector<Node> bodyWith(std::uintptr_t first, std::uintptr_t second, std::uint64_t counter) {
  using Kind = Argument::Kind;
  Launch launch;
  launch.arguments.list = {{Kind::Value, 8, 1},
                           {Kind::Buffer, 8, first},
                           {Kind::Buffer, 8, 3},
                           {Kind::Value, 4, counter & 0xffffffff},
                           {Kind::Value, 8, counter}};
  launch.memory.resize(launch.arguments.list.size());
  return {Copy{bufferNumber(first), bufferNumber(second), 0, 4, 8}, launch, Fill{bufferNumber(second), 0, 4, {}},
          Marker{}};
}

// Each position has a kernel of its own, and arguments of 4 and 8 bytes that stay or count.
std::vector<Node> countingLoop(std::mt19937_64& random, std::size_t period, std::size_t length) {
  std::vector<std::array<std::uint64_t, 2>> starts(period), amounts(period);
  for (auto& start : starts) start = {random(), random()};
  for (auto& amount : amounts) amount = {random() % 2 * random(), random() % 2 * random()};
  std::vector<Node> nodes;
  for (std::size_t i = 0; i < length; ++i) {
    const auto value = [&](int k) { return starts[i % period][k] + i / period * amounts[i % period][k]; };
    Launch launch;
    launch.function = 7 + i % period;
    launch.arguments.list = {{Argument::Kind::Value, 4, value(0) & ~0U}, {Argument::Kind::Value, 8, value(1)}};
    nodes.emplace_back(std::move(launch));
  }
  return nodes;
}

TEST(Steps, GiveBackTheNodesThatKeepThemAndNoOthers) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    std::mt19937_64 random(seed);
    const std::size_t period = 1 + random() % 5;
    auto nodes = countingLoop(random, period, 3 * period + random() % 20);
    std::vector<const Node*> all(nodes.size());
    std::ranges::transform(nodes, all.begin(), [](const Node& node) { return &node; });
    ASSERT_EQ(steppedPeriodOf(all, 8), period) << "seed " << seed;
    const graph::Run run{Body(all).first(period), 0, all.size(), nullptr, {}, stepsOf(all, period)};
    ASSERT_TRUE(std::ranges::equal(Unrolled(run, run.size()).nodes(), all, areEqual)) << "seed " << seed;

    std::get<Launch>(nodes[random() % nodes.size()]).arguments.list[random() % 2].value ^= 1U << random() % 32;
    const auto found = steppedPeriodOf(all, 8);
    if (found == all.size()) continue;
    const graph::Run changed{Body(all).first(found), 0, all.size(), nullptr, {}, stepsOf(all, found)};
    ASSERT_TRUE(std::ranges::equal(Unrolled(changed, all.size()).nodes(), all, areEqual)) << "seed " << seed;
  }
}

TEST(Run, SwapsInOddIterationsAndCountsInAll) {
  const auto nodes = bodyWith(1, 2, 0);
  const std::array body{nodes.data(), &nodes[1], &nodes[2], &nodes[3]};
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    std::mt19937_64 random(seed);
    const bool swaps = random() % 2 != 0, counts = random() % 2 != 0;
    Repetition repetition;
    if (swaps) repetition.swaps = {{bufferNumber(8), bufferNumber(9)}, {bufferNumber(2), bufferNumber(1)}};
    if (counts) repetition.counters = {{1, 3}, {1, 4}};
    const std::uint64_t iteration = random() >> (3 + random() % 61);
    const bool isSwapped = swaps && iteration % 2 != 0;
    const auto expected = bodyWith(isSwapped ? 2 : 1, isSwapped ? 1 : 2, counts ? iteration : 0);

    const graph::Run run{body, 0, ~std::uint64_t{0}, &repetition};
    for (std::size_t i = 0; i < body.size(); ++i) {
      const auto command = iteration * body.size() + i;
      ASSERT_TRUE(run.changed(command).value_or(run.recorded(command)) == expected[i]) << "seed " << seed;
      ASSERT_FALSE((graph::Run{body, 0, run.end}.changed(command).has_value()));
    }
  }
}

}  // namespace
}  // namespace reprise::graph
