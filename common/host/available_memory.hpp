#pragma once

#include <cstdint>
#include <filesystem>

namespace spectrad {

/// What this process could allocate and touch without being killed for it: the memory that Linux
/// calls available, or the limit of its control group if that is less.
std::uint64_t available_memory(const std::filesystem::path& root = "/");

}  // namespace spectrad
