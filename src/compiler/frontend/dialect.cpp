#include "compiler/frontend/dialect.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <string_view>

namespace reprise::compiler {
namespace {

std::uint32_t versionNamed(const std::string& name) {
  static const std::map<std::string_view, std::uint32_t> kVersions = {{"CL1.0", 100}, {"CL1.1", 110}, {"CL1.2", 120},
                                                                      {"CL2.0", 200}, {"CL3.0", 300}, {"CL3.1", 300}};
  const auto found = kVersions.find(name);
  if (found == kVersions.end()) throw std::invalid_argument("-cl-std=" + name + " is not a version of OpenCL C");
  return found->second;
}

}  // namespace

std::string defineDirective(const std::string& definition) {
  std::string line = definition.substr(0, definition.find_first_of("\r\n"));
  const auto equals = line.find('=');
  if (equals == std::string::npos) {
    line += " 1";
  } else {
    line[equals] = ' ';
  }
  // The blank line ends a value that ends in a backslash.
  return "#define " + line + "\n\n";
}

Dialect readDialect(const std::vector<std::string>& options) {
  static const std::set<std::string_view> kClangFlags = {"-w", "-Werror", "-cl-single-precision-constant",
                                                         "-cl-fast-relaxed-math", "-cl-finite-math-only"};
  constexpr std::string_view kStandard = "-cl-std=";
  Dialect dialect;
  for (auto option = options.begin(); option != options.end(); ++option) {
    const auto value = [&] {
      if (option->size() > 2) return option->substr(2);
      if (option + 1 == options.end()) throw std::invalid_argument("the option " + *option + " needs a value");
      return *++option;
    };
    if (option->starts_with("-D")) {
      dialect.macroDirectives += defineDirective(value());
    } else if (option->starts_with("-U")) {
      dialect.macroDirectives += "#undef " + value() + "\n";
    } else if (option->starts_with("-I")) {
      dialect.includeFolders.push_back(value());
    } else if (option->starts_with(kStandard)) {
      dialect.version = versionNamed(option->substr(kStandard.size()));
    } else if (kClangFlags.contains(*option)) {
      dialect.clangFlags.push_back(*option);
    }
  }
  return dialect;
}

}  // namespace reprise::compiler
