#include "runtime/programs/program_source.hpp"

#include <algorithm>

#include "driver/capabilities.hpp"
#include "runtime/programs/binary.hpp"
#include "support/hash.hpp"

namespace reprise::runtime {

unsigned ProgramSource::version() const {
  unsigned highest = kOtherLanguage;
  for (const auto& unit : units) {
    const unsigned own = languageVersion(unit.options);
    if (own == kOtherLanguage) return own;
    highest = std::max(highest, own);
  }
  return highest;
}

bool ProgramSource::anyUnitHas(std::string_view option) const {
  return std::ranges::any_of(units, [&](const SourceUnit& unit) { return hasOption(unit.options, option); });
}

std::vector<std::string_view> ProgramSource::texts() const {
  std::vector<std::string_view> all;
  for (const auto& unit : units) {
    all.emplace_back(unit.source.text);
    all.insert(all.end(), unit.options.begin(), unit.options.end());
    for (const auto& header : unit.headers) all.emplace_back(header.text);
  }
  for (const auto& file : savedFiles) all.emplace_back(file.text);
  return all;
}

bool ProgramSource::mentions(std::string_view word) const {
  return std::ranges::any_of(texts(), [&](std::string_view text) { return text.find(word) != std::string_view::npos; });
}

bool ProgramSource::hasIncludes() const {
  constexpr std::string_view kWord = "include";
  for (const auto text : texts()) {
    for (auto at = text.find(kWord, 1); at != std::string_view::npos; at = text.find(kWord, at + 1)) {
      const auto before = text.find_last_not_of(" \t", at - 1);
      if (before != std::string_view::npos && text[before] == '#') return true;
    }
  }
  return false;
}

std::uint64_t ProgramSource::identity(cl_device_id device) const {
  return digest({encodeBinary({CL_PROGRAM_BINARY_TYPE_NONE, *this, ""}), driver::capabilities(device).identity}).low;
}

bool ProgramSource::save(const std::vector<SourceFile>& files) {
  const auto before = savedFiles.size();
  for (const auto& file : files) {
    if (std::ranges::count(savedFiles, file.name, &SourceFile::name) == 0) savedFiles.push_back(file);
  }
  return savedFiles.size() != before;
}

}  // namespace reprise::runtime
