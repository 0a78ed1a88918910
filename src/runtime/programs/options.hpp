// The option strings of clBuildProgram, clCompileProgram and clLinkProgram.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace reprise::runtime {

using Options = std::vector<std::string>;

// Blanks separate options, but not between double quotes. A backslash protects a blank, a quote or a backslash.
Options splitOptions(std::string_view text);
// The inverse.
std::string joinOptions(const Options& options);

bool hasOption(const Options& options, std::string_view option);

// Language versions are written as in __OPENCL_C_VERSION__.
constexpr unsigned kVersion12 = 120;
constexpr unsigned kVersion20 = 200;
constexpr unsigned kVersion30 = 300;
constexpr unsigned kOtherLanguage = 0;  // Such as C++ for OpenCL, or a mistake.

// What the last -cl-std asks for, or 1.2.
unsigned languageVersion(const Options& options);
bool namesLanguageVersion(const Options& options);
std::string languageOption(unsigned version);
// `text` with no other change than to the value of each -cl-std.
std::string withLanguageVersion(std::string text, unsigned version);

// Those that still matter once the source is preprocessed and checked, such as the maths options, and unknown ones.
Options codeGenerationOptions(const Options& options);

}  // namespace reprise::runtime
