// Whether runs under the layer gave what the bare runs gave.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/compare/runs.hpp"
#include "cli/compare/time_pattern.hpp"

namespace reprise::cli {

enum class Verdict : std::uint8_t {
  Same,
  Varies,   // The bare runs differ from each other, and the layer's differ in nothing else.
  Differs,  // A run under the layer differs where all bare runs agree.
  Missing,  // No run wrote the file.
};

struct Agreement {
  Verdict verdict;
  std::string detail;
};

// The first of the runs is a bare one.
Agreement compareEndings(const std::vector<Run>& runs);
Agreement compareFiles(const std::vector<Run>& runs, std::size_t index);
// Line by line, so that a line with a time or a date does not hide the others.
Agreement compareOutputs(const std::vector<Run>& runs, const std::optional<TimePattern>& times);

}  // namespace reprise::cli
