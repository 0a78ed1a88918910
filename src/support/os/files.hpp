#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace reprise::os {

// Nothing if it cannot be read.
std::optional<std::string> readFile(const std::filesystem::path& path);

// Readers see the old file or all of the new one, which only this user can read. Throws std::system_error.
void replaceFile(const std::filesystem::path& path, std::string_view bytes);
// Ends the name of a file that replaceFile() has not finished.
constexpr std::string_view kPartialSuffix = ".partial";

// Creates it, and those above it, for this user alone. Throws std::system_error, also if another user owns it.
void makePrivateFolder(const std::filesystem::path& path);
// Whether this user owns the file or folder, which is no link, and nobody else can write to it.
bool isPrivate(const std::filesystem::path& path);

// Empty if the user has no home.
std::filesystem::path userCacheFolder();
std::uint32_t userId();

}  // namespace reprise::os
