#include "cli/compare/time_pattern.hpp"

#include <charconv>
#include <cmath>
#include <fstream>
#include <stdexcept>

namespace reprise::cli {
namespace {

// std::regex recurses for each character, so a longer line could overflow the stack.
constexpr std::size_t kLongestSearchedLine = 2000;

double parseTime(const std::string& text) {
  double time = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), time);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(time)) {
    throw std::runtime_error("the group of --time-pattern matched '" + text + "', which is no number");
  }
  return time;
}

}  // namespace

TimePattern::TimePattern(const std::string& expression) {
  try {
    expression_ = expression;
  } catch (const std::regex_error& error) {
    throw BadPattern(std::string("is no regular expression: ") + error.what());
  }
  if (expression_.mark_count() == 0) {
    throw BadPattern("needs a group around the number, as in 'took ([0-9.]+) ms'");
  }
}

double TimePattern::sumIn(const std::filesystem::path& output) const {
  double sum = 0;
  std::ifstream file(output);
  for (std::string line; std::getline(file, line);) {
    if (line.size() > kLongestSearchedLine) continue;
    for (std::sregex_iterator match(line.begin(), line.end(), expression_), end; match != end; ++match) {
      sum += parseTime(match->str(1));
    }
  }
  return sum;
}

std::string TimePattern::withoutTimes(const std::string& line) const {
  if (line.size() > kLongestSearchedLine) return line;
  std::string kept;
  auto rest = line.begin();
  for (std::sregex_iterator match(line.begin(), line.end(), expression_), end; match != end; ++match) {
    const auto& time = (*match)[1];
    if (!time.matched || time.first < rest) continue;
    kept.append(rest, time.first).append("<time>");
    rest = time.second;
  }
  return kept.append(rest, line.end());
}

}  // namespace reprise::cli
