// Arguments and variables in the form that the exec and spawn calls take.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace reprise::os {

// It ends in null, and lasts as long as the strings.
inline std::vector<char*> pointersTo(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// NAME=value for each.
inline std::vector<std::string> assignments(const std::map<std::string, std::string>& environment) {
  std::vector<std::string> variables;
  variables.reserve(environment.size());
  for (const auto& [name, value] : environment) variables.emplace_back(name).append("=").append(value);
  return variables;
}

}  // namespace reprise::os
