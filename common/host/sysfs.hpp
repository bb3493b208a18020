// Every file under /sys and /proc is optional: what is missing or unreadable gives nothing.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <vector>

namespace spectrad {

/// The number or the word that a file begins with.
template <class Value>
std::optional<Value> read_value(const std::filesystem::path& file) {
  Value value{};
  return std::ifstream(file) >> value ? std::optional(value) : std::nullopt;
}

/// Sorted by name.
inline std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::error_code missing;
  std::vector<std::filesystem::path> entries(std::filesystem::directory_iterator(folder, missing),
                                             std::filesystem::directory_iterator());
  std::sort(entries.begin(), entries.end());
  return entries;
}

}  // namespace spectrad
