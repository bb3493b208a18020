#include "offline/files/input_file.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/base/errors.hpp"

namespace spectrad {

InputFile::InputFile(const std::string& path, BusyTimer* progress) : progress_(progress) {
  const BusyTimer::Scope timed(progress_);
  descriptor_ = Descriptor(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  if (!descriptor_ || ::fstat(fd(), &status) != 0) {
    throw bad_settings("cannot read {}: {}", path, errno_text());
  }
  if (S_ISDIR(status.st_mode)) throw bad_settings("{} is a folder", path);
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
}

int InputFile::waiting_bytes() const {
  int bytes = 0;
  ::ioctl(fd(), FIONREAD, &bytes);
  return bytes;
}

std::size_t InputFile::read_some(std::uint64_t position, void* data, std::size_t bytes) const {
  // A device may simply be idle, so only a file is timed.
  const BusyTimer::Scope timed(size_ ? progress_ : nullptr);
  const ssize_t count =
      size_ ? ::pread(fd(), data, std::min(bytes, kDiskPieceBytes), static_cast<off_t>(position))
            : ::read(fd(), data, bytes);
  if (count < 0) throw fault("cannot read it: {}", errno_text());
  return count;
}

void InputFile::read_all(std::uint64_t position, std::byte* data, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const std::size_t count = read_some(position + done, data + done, bytes - done);
    if (count == 0) throw fault("it has become shorter since it was opened");
    done += count;
  }
}

void InputFile::check_has_not_shrunk() const {
  struct stat status {};
  if (::fstat(fd(), &status) != 0) throw fault("cannot read it: {}", errno_text());
  if (static_cast<std::uint64_t>(status.st_size) < size_) {
    throw fault("it has become shorter since it was opened");
  }
}

std::string InputFile::peek(std::uint64_t position, std::size_t bytes) const {
  std::string text(bytes, '\0');
  text.resize(read_some(position, text.data(), bytes));
  return text;
}

}  // namespace spectrad
