#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "common/base/descriptor.hpp"

namespace spectrad::cuda {

/// `kernels` in systemd's CacheDirectory, or else `spectrad/kernels` in the user's cache. It is
/// empty if the environment names neither.
std::filesystem::path kernel_cache_folder();

/// Compiled kernels on disk, which any number of processes may share. No fault of the disk is an
/// error: the kernel is just not found, or not kept.
///
/// What is found here runs on the GPU, so a folder that is not private to this user is not used.
class KernelCache {
 public:
  /// Makes the folder. Beyond `limit` bytes, the kernels that were used longest ago are deleted.
  explicit KernelCache(const std::filesystem::path& folder = kernel_cache_folder(),
                       std::uintmax_t limit = 256 << 20);

  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& cubin) const;

 private:
  std::filesystem::path path() const;
  void trim() const;

  Descriptor folder_;
  std::uintmax_t limit_;
};

}  // namespace spectrad::cuda
