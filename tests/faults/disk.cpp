// Disks that hang or are slow.
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "tests/faults/faults.hpp"
#include "tests/faults/wrap.hpp"

SPECTRAD_WRAP(ssize_t, pread, int fd, void* data, size_t bytes, off_t position) {
  if (spectrad::test::fault_named("disk_hangs_while_locked")) {
    ::flock(fd, LOCK_SH);
    ::flock(fd, LOCK_UN);
  }
  if (const auto ms = spectrad::test::fault_named("disk_ms_a_mib_read")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(*ms * bytes >> 20));
  }
  return __real_pread(fd, data, bytes, position);
}

SPECTRAD_WRAP(ssize_t, writev, int fd, const iovec* pieces, int count) {
  using spectrad::test::fault_named;
  const auto room = fault_named("disk_hangs_after_bytes");
  while (room && ::lseek(fd, 0, SEEK_CUR) >= *room) ::pause();
  if (const auto milliseconds = fault_named("disk_ms_a_write")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(*milliseconds));
  }
  return __real_writev(fd, pieces, count);
}
