// Finds the times that a program prints.
#pragma once

#include <filesystem>
#include <regex>
#include <stdexcept>
#include <string>
#include <vector>

namespace reprise::cli {

struct BadPattern : std::invalid_argument {
  using invalid_argument::invalid_argument;
};

// With its line feed, if it has one. Empty after the end.
std::string nextLine(std::istream& file);

class TimePattern {
 public:
  // Throws BadPattern unless this is a regular expression with a group.
  explicit TimePattern(const std::string& expression);

  // The sum of the first group over all matches. Throws std::runtime_error if one is no number.
  [[nodiscard]] double sumIn(const std::filesystem::path& output) const;
  [[nodiscard]] std::string withoutTimes(const std::string& previous, const std::string& line) const;

 private:
  // Parts of `line`. A match may begin in the line before, where many programs put the label.
  [[nodiscard]] std::vector<std::string_view> timesIn(const std::string& previous, const std::string& line) const;

  std::regex expression_;
};

}  // namespace reprise::cli
