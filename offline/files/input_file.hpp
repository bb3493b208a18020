#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/base/busy_timer.hpp"
#include "common/base/descriptor.hpp"
#include "common/base/wait.hpp"

namespace spectrad {

/// A file or a pipe that is open for reading.
class InputFile {
 public:
  /// Throws an Error that names the path. The other functions' errors leave the path out.
  /// `progress` times each wait for the disk.
  explicit InputFile(const std::string& path, BusyTimer* progress = nullptr);

  int fd() const { return descriptor_.get(); }

  /// Returns nothing for a pipe or a device.
  std::optional<std::uint64_t> size() const { return size_; }

  /// Only a pipe or a device has to be waited for. Returns false if `stop` is raised.
  bool wait_for_bytes(const Wakeup& stop) const {
    return size_ ? !stop.is_raised() : !wait_for(fd(), POLLIN, &stop).raised;
  }

  /// How many bytes of a pipe can be read at once.
  int waiting_bytes() const;

  /// Returns how many bytes it read, which is 0 at the end. A pipe ignores `position`.
  std::size_t read_some(std::uint64_t position, void* data, std::size_t bytes) const;

  /// Throws an Error if the file ends first.
  void read_all(std::uint64_t position, std::byte* data, std::size_t bytes) const;

  /// Throws an Error if a regular file is now shorter than size().
  void check_has_not_shrunk() const;

  /// Returns `bytes` of a regular file, or as many as there are.
  std::string peek(std::uint64_t position, std::size_t bytes) const;

 private:
  BusyTimer* progress_;
  Descriptor descriptor_;
  std::optional<std::uint64_t> size_;
};

}  // namespace spectrad
