#include "common/base/small_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "common/base/descriptor.hpp"
#include "common/base/errors.hpp"
#include "common/base/text.hpp"

namespace spectrad {

std::string read_small_file(const std::string& path, std::size_t limit) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) {
    throw bad_settings("cannot read {}: {}", path, errno_text());
  }
  if (static_cast<std::size_t>(status.st_size) > limit) {
    throw bad_settings("{} has {} bytes; the limit is {}", path, status.st_size,
                       format_bytes(limit));
  }
  std::string bytes;
  std::array<char, 1 << 16> piece{};
  while (const ssize_t count = ::read(file.get(), piece.data(), piece.size())) {
    if (count < 0) throw bad_settings("cannot read {}: {}", path, errno_text());
    bytes.append(piece.data(), count);
    // A pipe has no size to check beforehand.
    if (bytes.size() > limit) {
      throw bad_settings("{} is longer than the limit of {}", path, format_bytes(limit));
    }
  }
  return bytes;
}

}  // namespace spectrad
