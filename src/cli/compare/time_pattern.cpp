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

std::string nextLine(std::istream& file) {
  std::string line;
  if (std::getline(file, line) && !file.eof()) line += '\n';
  return line;
}

TimePattern::TimePattern(const std::string& expression) {
  try {
    expression_.assign(expression, std::regex::ECMAScript | std::regex::multiline);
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
  for (std::string previous, line; !(line = nextLine(file)).empty(); previous = line) {
    for (const auto time : timesIn(previous, line)) sum += parseTime(std::string(time));
  }
  return sum;
}

std::string TimePattern::withoutTimes(const std::string& previous, const std::string& line) const {
  std::string kept;
  const std::string_view whole = line;
  const auto* rest = whole.begin();
  for (const auto time : timesIn(previous, line)) {
    kept.append(rest, time.begin()).append("<time>");
    rest = time.end();
  }
  return kept.append(rest, whole.end());
}

std::vector<std::string_view> TimePattern::timesIn(const std::string& previous, const std::string& line) const {
  if (line.size() > kLongestSearchedLine) return {};
  const std::string text = (previous.size() > kLongestSearchedLine ? "" : previous) + line;
  const auto lineStart = text.end() - static_cast<std::ptrdiff_t>(line.size());
  std::vector<std::string_view> times;
  auto rest = lineStart;
  for (std::sregex_iterator match(text.begin(), text.end(), expression_), end; match != end; ++match) {
    const auto& time = (*match)[1];
    if (time.length() == 0 || time.first < rest) continue;
    times.push_back(std::string_view(line).substr(time.first - lineStart, time.length()));
    rest = time.second;
  }
  return times;
}

}  // namespace reprise::cli
