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

/// The lowest memory limit of a cgroup and its ancestors. "max" or a missing file means no limit.
std::uint64_t cgroup_limit(const fs::path& mount, fs::path group, const char* name) {
  std::uint64_t lowest = UINT64_MAX;
  for (group = group.relative_path();; group = group.parent_path()) {
    std::uint64_t bytes = 0;
    // The brackets matter: libstdc++ frees twice if it runs out of memory while appending to a path
    // with a trailing slash.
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
    } else if (controllers == "memory") {
      // This is cgroup v1, as on JetPack 5.
      bytes = std::min(bytes,
                       cgroup_limit(root / "sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return bytes;
}

}  // namespace spectrad
