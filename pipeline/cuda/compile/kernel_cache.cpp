// A kernel's file is named by the hash of its key. It holds the whole key, so that two keys with
// one hash cannot be confused, then the cubin's hash, which shows damage, and then the cubin.
#include "pipeline/cuda/compile/kernel_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <vector>

#include "common/base/errors.hpp"
#include "common/base/small_file.hpp"

namespace spectrad::cuda {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kKernelExtension = ".kernel";
constexpr std::size_t kHashDigits = 16;

std::string hash_of(const std::string& bytes) {
  return fmt::format("{:0{}x}", std::hash<std::string>()(bytes), kHashDigits);
}

std::string file_name(const std::string& stem) {
  return stem + std::string(kKernelExtension);
}

/// The XDG specification has a relative path ignored.
std::optional<std::string> absolute_path_in(const char* variable) {
  const char* const value = ::secure_getenv(variable);
  if (value == nullptr || *value != '/') return std::nullopt;
  return value;
}

Descriptor open_private_folder(const fs::path& folder) {
  fs::path made;
  for (const fs::path& part : folder) ::mkdir((made /= part).c_str(), S_IRWXU);
  Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  const bool is_private = opened && ::fstat(opened.get(), &status) == 0 &&
                          status.st_uid == ::geteuid() &&
                          (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
  return is_private ? std::move(opened) : Descriptor();
}

}  // namespace

fs::path kernel_cache_folder() {
  if (const auto folders = absolute_path_in("CACHE_DIRECTORY")) {
    return folders->substr(0, folders->find(':')) + "/kernels";
  }
  if (const auto cache = absolute_path_in("XDG_CACHE_HOME")) return *cache + "/spectrad/kernels";
  if (const auto home = absolute_path_in("HOME")) return *home + "/.cache/spectrad/kernels";
  return {};
}

KernelCache::KernelCache(const fs::path& folder, std::uintmax_t limit)
    : folder_(open_private_folder(folder)), limit_(limit) {}

std::optional<std::string> KernelCache::find(const std::string& key) const {
  const fs::path file = path() / file_name(hash_of(key));
  std::error_code ignored;
  if (!folder_ || !fs::is_regular_file(file, ignored)) return std::nullopt;
  std::string bytes;
  try {
    bytes = read_small_file(file, limit_);
  } catch (const Error&) {
    return std::nullopt;
  }
  const std::size_t start = std::min(key.size() + kHashDigits, bytes.size());
  std::string cubin = bytes.substr(start);
  if (bytes.compare(0, start, key + hash_of(cubin)) != 0) return std::nullopt;
  ::utimensat(AT_FDCWD, file.c_str(), nullptr, 0);  // trim() goes by this time.
  return cubin;
}

void KernelCache::store(const std::string& key, const std::string& cubin) const {
  if (!folder_) return;
  // A draft has a kernel's extension, so that trim() also deletes one that a crash has left.
  std::string draft = path() / file_name("draft-XXXXXX");
  const Descriptor file(::mkostemps(draft.data(), kKernelExtension.size(), O_CLOEXEC));
  if (!file) return;
  const std::string bytes = key + hash_of(cubin) + cubin;
  const bool is_stored =
      ::write(file.get(), bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size()) &&
      ::rename(draft.c_str(), (path() / file_name(hash_of(key))).c_str()) == 0;
  if (!is_stored) ::unlink(draft.c_str());
  trim();
}

/// This path leads to the folder that was checked, whatever has become of its name since.
fs::path KernelCache::path() const {
  return fmt::format("/proc/self/fd/{}", folder_.get());
}

void KernelCache::trim() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  std::error_code failure;
  for (fs::directory_iterator entry(path(), failure), end; entry != end; entry.increment(failure)) {
    if (entry->path().extension() != kKernelExtension) continue;
    const auto used = entry->last_write_time(failure);
    const auto bytes = entry->file_size(failure);
    if (!failure) files.emplace_back(used, bytes, entry->path());
  }
  std::sort(files.rbegin(), files.rend());
  std::uintmax_t total = 0;
  for (const auto& [used, bytes, file] : files) {
    total += bytes;
    if (total > limit_) fs::remove(file, failure);
  }
}

}  // namespace spectrad::cuda
