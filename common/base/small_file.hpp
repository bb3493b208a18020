#pragma once

#include <cstddef>
#include <string>

namespace spectrad {

/// Reads a whole file. Throws an Error if it cannot be read or is longer than `limit`.
std::string read_small_file(const std::string& path, std::size_t limit);

}  // namespace spectrad
