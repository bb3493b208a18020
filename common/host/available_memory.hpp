#pragma once

#include <cstdint>
#include <filesystem>

namespace spectrad {

/// The bytes that this process could use without being killed for it: Linux's MemAvailable, or its
/// cgroup's limit if that is less.
std::uint64_t available_memory(const std::filesystem::path& root = "/");

}  // namespace spectrad
