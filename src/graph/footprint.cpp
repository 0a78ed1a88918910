#include "graph/footprint.hpp"

#include <algorithm>

#include "graph/formula.hpp"

namespace reprise::graph {

void addFootprint(const Entry& entry, const Launch& launch, const Box& box, std::vector<Extent>& extents) {
  IntegerSet offsets;
  const Formula* evaluated = nullptr;
  for (const Access& access : entry.accesses) {
    // The compiler puts equal formulas side by side.
    if (evaluated == nullptr || *evaluated != access.offset) evaluate(access.offset, launch, box, offsets);
    evaluated = &access.offset;
    for (const auto [low, high] : offsets.intervals()) {
      const std::int64_t begin = std::max(low, -kFarthestByte);
      const std::int64_t end = std::min(high, kFarthestByte - access.bytes) + access.bytes;
      if (begin < end) extents.push_back({access.parameter, access.writes, begin, end});
    }
  }
}

std::optional<Elements> elementsOf(const Entry& entry, const Launch& launch) {
  const ElementWise& form = entry.elementWise;
  if (form.operands.empty()) return std::nullopt;
  const auto valueOf = [&](const Formula& formula) {
    IntegerSet values;
    evaluate(formula, launch, {{0, 0, 0}, launch.range.items}, values);
    return values.onlyValue();
  };
  if (valueOf(form.condition).value_or(0) == 0) return std::nullopt;
  const auto count = valueOf(form.count);
  if (!count) return std::nullopt;
  Elements elements{static_cast<std::uint64_t>(*count), {}};
  elements.starts.reserve(form.operands.size());
  for (const ElementWise::Operand& operand : form.operands) {
    const auto start = valueOf(operand.start);
    if (!start || *start % operand.bytes != 0 || *start < -kFarthestByte || *start > kFarthestByte) return std::nullopt;
    elements.starts.push_back(*start);
  }
  return elements;
}

}  // namespace reprise::graph
