// Finds the times that a program prints.
#pragma once

#include <filesystem>
#include <regex>
#include <stdexcept>
#include <string>

namespace reprise::cli {

struct BadPattern : std::invalid_argument {
  using invalid_argument::invalid_argument;
};

class TimePattern {
 public:
  // Throws BadPattern unless this is a regular expression with a group.
  explicit TimePattern(const std::string& expression);

  // The sum of the first group over all matches. Throws std::runtime_error if one is no number.
  [[nodiscard]] double sumIn(const std::filesystem::path& output) const;
  [[nodiscard]] std::string withoutTimes(const std::string& line) const;

 private:
  std::regex expression_;
};

}  // namespace reprise::cli
