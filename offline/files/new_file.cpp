#include "offline/files/new_file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <ctime>
#include <filesystem>
#include <memory>

#include "common/base/clock.hpp"
#include "common/base/errors.hpp"
#include "common/transport/frame_writer.hpp"
#include "offline/files/recording_format.hpp"

namespace spectrad {

namespace fs = std::filesystem;

namespace {

/// Some devices and file systems have no way to sync, and so nothing to wait for.
void check_synced(int result, const std::string& path) {
  if (result != 0 && errno != EINVAL && errno != ENOSYS && errno != ENOTSUP) {
    throw fault("cannot sync {}: {}", path, errno_text());
  }
}

}  // namespace

void check_can_create(const std::string& path, const Overwrite& overwrite) {
  std::error_code missing;
  const fs::file_status status = fs::status(path, missing);
  if (fs::is_directory(status)) throw bad_settings("{} is a folder", path);
  if (fs::is_regular_file(status) && !overwrite.allowed) {
    throw bad_settings("{} exists; to replace it, {}", path, overwrite.hint);
  }
  const fs::path written =
      fs::exists(status) ? fs::path(path) : fs::absolute(path).parent_path() / ".";
  if (::access(written.c_str(), W_OK) != 0) {
    throw bad_settings("cannot write {}: {}", path, errno_text());
  }
}

Descriptor create_file(const std::string& path, const Overwrite& overwrite) {
  check_can_create(path, overwrite);
  std::error_code missing;
  const int creation =
      fs::is_other(path, missing) ? 0 : O_CREAT | (overwrite.allowed ? O_TRUNC : O_EXCL);
  Descriptor file(::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC | creation, 0666));
  if (!file) {
    throw bad_settings("cannot write {}: {}", path,
                       errno == ENXIO ? "nothing is reading that pipe" : errno_text());
  }
  return file;
}

void write_file(const std::string& path, const Overwrite& overwrite, std::string_view bytes) {
  const FrameWriter file(create_file(path, overwrite), FrameWriter::Medium::file, Framing::raw);
  try {
    file.write_bytes(bytes);
  } catch (const Error& error) {
    throw fault("cannot write {}: {}", path, error.what());
  }
}

void write_at(int fd, std::uint64_t position, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(fd, bytes.data(), bytes.size(), static_cast<off_t>(position));
    if (written < 0) throw fault("{}", errno_text());
    bytes.remove_prefix(written);
    position += written;
  }
}

void sync_file(int fd, const std::string& path, const std::function<void()>& on_progress) {
  constexpr off_t kPieceBytes = 8 << 20;
  constexpr unsigned kWriteAndWait =
      SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
  struct stat status {};
  check_synced(::fstat(fd, &status), path);
  if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode)) return;
  // One fsync() of gigabytes would show no progress. Linux reports a failed write only once, so
  // each piece's result counts.
  for (off_t at = 0; at + kPieceBytes < status.st_size; at += kPieceBytes) {
    // The next piece is begun first, so that the disk is never idle.
    check_synced(::sync_file_range(fd, at, 2 * kPieceBytes, SYNC_FILE_RANGE_WRITE), path);
    check_synced(::sync_file_range(fd, at, kPieceBytes, kWriteAndWait), path);
    on_progress();
  }
  check_synced(::fsync(fd), path);
  // Linux flushes a file at the close of each descriptor, so closing a duplicate shows any error.
  if (const int copy = ::fcntl(fd, F_DUPFD_CLOEXEC, 0); copy >= 0 && ::close(copy) != 0) {
    throw fault("cannot close {}: {}", path, errno_text());
  }
  on_progress();
}

void sync_folder_of(const std::string& path) {
  const fs::path name = fs::absolute(path).parent_path();
  const Descriptor folder(::open(name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A folder that has been moved, or that may only be written, is left to Linux.
  if (!folder && (errno == ENOENT || errno == EACCES)) return;
  check_synced(folder ? ::fsync(folder.get()) : -1, name);
}

void cut_back(int fd, std::uint64_t bytes) {
  [[maybe_unused]] const int result = ::ftruncate(fd, static_cast<off_t>(bytes));
}

std::string expand_time(const std::string& path) {
  const std::uint64_t milliseconds = wall_ns() / 1'000'000;
  const auto seconds = static_cast<std::time_t>(milliseconds / 1000);
  std::tm utc{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%S", ::gmtime_r(&seconds, &utc));
  return boost::replace_all_copy(path, "{time}",
                                 fmt::format("{}.{:03}Z", text.data(), milliseconds % 1000));
}

std::optional<std::string> first_part_of(const std::string& path) {
  constexpr std::string_view kMark = "_part";
  const std::size_t mark = path.rfind(kMark);
  if (mark == std::string::npos) return std::nullopt;
  int part = 0;
  const auto number = std::from_chars(&path[mark + kMark.size()], &path[path.size()], part);
  std::string first = path.substr(0, mark) + number.ptr;
  if (part < 2 || path_of_part(first, part) != path) return std::nullopt;
  return first;
}

const std::vector<std::string>& OldParts::of(const std::string& recording) {
  namespace fs = std::filesystem;
  const fs::path path = fs::absolute(recording);
  const fs::path folder = path.parent_path();
  if (listed_folders_.insert(folder).second) {
    // A std::filesystem::directory_iterator ends the process if memory runs out.
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing
    while (const dirent* const entry = listing ? ::readdir(listing.get()) : nullptr) {
      const std::string name = folder / entry->d_name;
      const auto first = first_part_of(name);
      if (std::error_code missing; first && fs::is_regular_file(name, missing)) {
        by_recording_[*first].push_back(name);
      }
    }
  }
  return by_recording_[folder / path.filename()];
}

void OldParts::check_can_remove(const std::string& recording, const Overwrite& overwrite) {
  const std::vector<std::string>& parts = of(recording);
  if (parts.empty() || overwrite.allowed) return;
  throw bad_settings("{} exists, and would pass for a part of this recording; to remove it, {}",
                     parts.front(), overwrite.hint);
}

}  // namespace spectrad
