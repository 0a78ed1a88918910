#include "runtime/programs/options.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace reprise::runtime {
namespace {

constexpr std::string_view kBlanks = " \t\n\r\f\v";
constexpr std::string_view kLanguageFlag = "-cl-std=";
constexpr std::array kVersions{100U, 110U, kVersion12, kVersion20, kVersion30, 310U};

bool isBlank(char letter) { return kBlanks.find(letter) != std::string_view::npos; }
bool isSpecial(char letter) { return isBlank(letter) || letter == '"' || letter == '\\'; }

}  // namespace

Options splitOptions(std::string_view text) {
  Options options;
  bool inOption = false;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (isBlank(text[i]) && !quoted) {
      inOption = false;
      continue;
    }
    if (!inOption) options.emplace_back();
    inOption = true;
    if (text[i] == '"') {
      quoted = !quoted;
      continue;
    }
    if (text[i] == '\\' && i + 1 < text.size() && isSpecial(text[i + 1])) ++i;
    options.back() += text[i];
  }
  return options;
}

std::string joinOptions(const Options& options) {
  Options escaped;
  for (const auto& option : options) {
    auto& text = escaped.emplace_back(option.empty() ? "\"\"" : "");
    for (const char letter : option) {
      if (isSpecial(letter)) text += '\\';
      text += letter;
    }
  }
  return join(escaped, " ");
}

bool hasOption(const Options& options, std::string_view option) { return std::ranges::count(options, option) != 0; }

unsigned languageVersion(const Options& options) {
  unsigned version = kVersion12;
  for (const auto& option : options) {
    if (!option.starts_with(kLanguageFlag)) continue;
    const auto* found = std::ranges::find(kVersions, option, languageOption);
    version = found == kVersions.end() ? kOtherLanguage : *found;
  }
  return version;
}

bool namesLanguageVersion(const Options& options) {
  return std::ranges::any_of(options, [](const std::string& option) { return option.starts_with(kLanguageFlag); });
}

std::string languageOption(unsigned version) {
  return std::string(kLanguageFlag) + "CL" + std::to_string(version / 100) + "." + std::to_string(version / 10 % 10);
}

std::string withLanguageVersion(std::string text, unsigned version) {
  const auto wanted = languageOption(version);
  for (const unsigned known : kVersions) {
    const auto given = languageOption(known);
    for (auto at = text.find(given); at != std::string::npos; at = text.find(given, at + 1)) {
      text.replace(at, given.size(), wanted);
    }
  }
  return text;
}

Options codeGenerationOptions(const Options& options) {
  constexpr std::array<std::string_view, 3> kTakeValues{"-D", "-U", "-I"};
  constexpr std::array<std::string_view, 7> kWithoutEffect{"-w",
                                                           "-Werror",
                                                           "-g",
                                                           "-cl-kernel-arg-info",
                                                           "-cl-uniform-work-group-size",
                                                           "-create-library",
                                                           "-enable-link-options"};
  Options kept;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string_view option = options[i];
    if (std::ranges::count(kTakeValues, option.substr(0, 2)) != 0) {
      if (option.size() == 2) ++i;
    } else if (!option.starts_with(kLanguageFlag) && std::ranges::count(kWithoutEffect, option) == 0) {
      kept.emplace_back(option);
    }
  }
  return kept;
}

}  // namespace reprise::runtime
