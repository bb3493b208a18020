#include "common/host/available_memory.hpp"

#include <algorithm>
#include <fstream>
#include <string>

namespace spectrad {
namespace {

namespace fs = std::filesystem;

std::uint64_t system_available(const fs::path& meminfo) {
  std::ifstream file(meminfo);
  std::uint64_t kibibytes = 0;
  for (std::string word; file >> word;) {
    if (word == "MemAvailable:" && file >> kibibytes) return kibibytes * 1024;
  }
  return UINT64_MAX;
}

/// The lowest limit on a group and those above it. "max" or no file is no limit.
std::uint64_t cgroup_limit(const fs::path& mount, fs::path group, const char* name) {
  std::uint64_t lowest = UINT64_MAX;
  for (group = group.relative_path();; group = group.parent_path()) {
    std::uint64_t bytes = 0;
    // Not (mount / group): libstdc++ frees twice if appending to a trailing slash finds no memory.
    if (std::ifstream(mount / (group / name)) >> bytes) lowest = std::min(lowest, bytes);
    if (group.empty()) return lowest;
  }
}

}  // namespace

std::uint64_t available_memory(const fs::path& root) {
  std::uint64_t bytes = system_available(root / "proc/meminfo");
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (controllers.empty()) {
      bytes = std::min(bytes, cgroup_limit(root / "sys/fs/cgroup", group, "memory.max"));
    } else if (controllers == "memory") {  // version 1, as on JetPack 5
      bytes = std::min(bytes,
                       cgroup_limit(root / "sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return bytes;
}

}  // namespace spectrad
