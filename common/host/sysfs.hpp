// Readers for /sys and /proc. Every file there is optional, so a missing one is no error.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <vector>

namespace spectrad {

/// Reads the number or the word that a file begins with.
template <class Value>
std::optional<Value> read_value(const std::filesystem::path& file) {
  Value value{};
  return std::ifstream(file) >> value ? std::optional(value) : std::nullopt;
}

/// Lists a folder, sorted by name.
inline std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::error_code missing;
  std::vector<std::filesystem::path> entries(std::filesystem::directory_iterator(folder, missing),
                                             std::filesystem::directory_iterator());
  std::sort(entries.begin(), entries.end());
  return entries;
}

}  // namespace spectrad
