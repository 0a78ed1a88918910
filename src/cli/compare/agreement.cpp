#include "cli/compare/agreement.hpp"

#include <fmt/core.h>

#include <fstream>
#include <set>

#include "support/text.hpp"

namespace reprise::cli {
namespace {

constexpr std::size_t kQuotedBytes = 60;

// One value from each run.
class Sample {
 public:
  template <class Read>
  Sample(const std::vector<Run>& runs, Read read) {
    for (std::size_t i = 0; i < runs.size(); ++i) (runs[i].side == Side::Driver ? bare : layered).insert(read(i));
  }

  [[nodiscard]] Verdict verdict() const {
    if (bare.size() > 1) return Verdict::Varies;
    return layered == bare ? Verdict::Same : Verdict::Differs;
  }
  // A value that only the layer's runs gave, or null.
  [[nodiscard]] const std::string* novel() const {
    const auto found = std::ranges::find_if(layered, [&](const std::string& value) { return !bare.contains(value); });
    return found == layered.end() ? nullptr : &*found;
  }

  std::set<std::string> bare;
  std::set<std::string> layered;
};

// Shows where the line parts from the other one.
std::string quoteBeside(const std::string& line, const std::string& other) {
  if (line.empty()) return "nothing";
  const auto shared = static_cast<std::size_t>(std::ranges::mismatch(line, other).in1 - line.begin());
  const std::size_t start = shared < kQuotedBytes ? 0 : shared - (kQuotedBytes / 2);
  return fmt::format("{}{}{}", start == 0 ? "" : "...", jsonText(line.substr(start, kQuotedBytes), -1),
                     start + kQuotedBytes < line.size() ? "..." : "");
}

}  // namespace

Agreement compareEndings(const std::vector<Run>& runs) {
  const Sample endings(runs, [&](std::size_t i) { return runs[i].ending.how; });
  if (endings.verdict() == Verdict::Same) return {Verdict::Same, *endings.bare.begin()};
  // A crash that no bare run had is a difference, even where the bare statuses vary.
  return {endings.novel() != nullptr ? Verdict::Differs : Verdict::Varies,
          fmt::format("{} bare, {} under the layer", join(endings.bare, " or "), join(endings.layered, " or "))};
}

Agreement compareFiles(const std::vector<Run>& runs, std::size_t index) {
  const Sample digests(runs, [&](std::size_t i) { return runs[i].files[index]; });
  const bool bareWrote = !digests.bare.contains("");
  if (bareWrote && digests.layered.contains("")) return {Verdict::Differs, "a run under the layer did not write it"};
  if (!bareWrote && digests.verdict() == Verdict::Same) return {Verdict::Missing, "no run wrote it"};
  return {digests.verdict(), bareWrote ? "" : "a bare run did not write it"};
}

Agreement compareOutputs(const std::vector<Run>& runs, const std::optional<TimePattern>& times) {
  std::vector<std::ifstream> outputs;
  outputs.reserve(runs.size());
  for (const auto& run : runs) outputs.emplace_back(run.output);

  std::vector<std::string> current(runs.size());
  std::size_t lines = 0;
  std::size_t varying = 0;
  std::size_t firstVarying = 0;
  std::optional<Agreement> difference;
  for (;; ++lines) {
    const Sample line(runs, [&](std::size_t i) {
      const auto previous = std::exchange(current[i], nextLine(outputs[i]));
      return times ? times->withoutTimes(previous, current[i]) : current[i];
    });
    const auto& bare = *line.bare.begin();
    if (line.verdict() == Verdict::Same && bare.empty()) break;
    if (line.verdict() == Verdict::Varies) {
      if (bare.empty()) return difference.value_or(Agreement{Verdict::Varies, "they have different numbers of lines"});
      if (varying++ == 0) firstVarying = lines + 1;
    }
    if (line.verdict() == Verdict::Differs && !difference) {
      difference = {Verdict::Differs, fmt::format("line {} is {} bare, and {} under the layer", lines + 1,
                                                  quoteBeside(bare, *line.novel()), quoteBeside(*line.novel(), bare))};
    }
  }
  if (difference) return *difference;
  if (varying == 0) return {Verdict::Same, lines == 0 ? "empty" : ""};
  return {Verdict::Varies, fmt::format("in {} of {} lines, first in line {}{}", varying, lines, firstVarying,
                                       varying < lines ? "; the others agree in all runs" : "")};
}

}  // namespace reprise::cli
